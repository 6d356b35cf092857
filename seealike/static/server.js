// Talking to the server over a connection that may come and go.

import { notice } from "./notices.js";

const SILENCE_MS = 20_000;

/** The server understood and said no, so asking again would not help. */
export class Refusal extends Error {
  /** @param {{error: string, missing?: number[], departure?: import("./ending.js").Departure}} body */
  constructor(body) {
    super(body.error);
    this.missing = body.missing ?? [];
    this.departure = body.departure;
  }
}

/**
 * One attempt. Any error but a Refusal is worth another.
 * @param {string} token
 * @param {string} path
 * @param {object} body
 * @returns {Promise<any>}
 */
export async function post(token, path, body) {
  const response = await fetch(`api/${path}`, {
    method: "POST",
    credentials: "omit",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(30_000),
  });
  // A Wi-Fi login page or a proxy's error page is not JSON, so it never passes for a reply.
  const reply = await response.json();
  if (response.ok) return reply;
  const final = response.status < 500 && response.status !== 429 && reply.error;
  throw final ? new Refusal(reply) : new Error(`HTTP ${response.status}`);
}

/**
 * As many attempts as it takes.
 * @param {string} token
 * @param {string} path
 */
export function request(token, path, body = {}) {
  return persist(() => post(token, path, body));
}

/**
 * Wait longer after each failure, but no longer than the network is down.
 * @param {number} failures
 * @returns {Promise<void>}
 */
export function pause(failures) {
  return new Promise((resolve) => {
    const wake = () => {
      removeEventListener("online", wake);
      resolve();
    };
    setTimeout(wake, Math.min(5000, 200 * 2 ** failures) * (0.5 + Math.random()));
    addEventListener("online", wake);
  });
}

/**
 * Keep trying until the attempt succeeds or is refused.
 * @template T
 * @param {() => Promise<T>} attempt
 */
async function persist(attempt) {
  for (let failures = 0; ; failures++) {
    try {
      const result = await attempt();
      if (failures > 1) notice("offline", false);
      return result;
    } catch (error) {
      if (error instanceof Refusal) {
        notice("offline", false);
        throw error;
      }
      if (failures > 0) notice("offline");
      await pause(failures);
    }
  }
}

/**
 * A picture's bytes, however long they take. Only a connection that falls silent is begun again.
 * @param {string} address
 */
export function download(address) {
  return persist(async () => {
    const connection = new AbortController();
    const watch = () => setTimeout(() => connection.abort(), SILENCE_MS);
    let watchdog = watch();
    try {
      const { signal } = connection;
      const response = await fetch(address, { credentials: "omit", priority: "low", signal });
      const type = response.headers.get("Content-Type") ?? "";
      if (!response.ok || !response.body || !type.startsWith("image/")) {
        throw new Error(`HTTP ${response.status}`);
      }
      const reader = response.body.getReader();
      const parts = [];
      for (let part; !(part = await reader.read()).done; ) {
        parts.push(part.value);
        clearTimeout(watchdog);
        watchdog = watch();
      }
      return new Blob(parts, { type });
    } finally {
      clearTimeout(watchdog);
    }
  });
}
