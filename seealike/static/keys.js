// What a key stands for, on any keyboard layout.

/**
 * What the key typed, in lower case, and then what is printed beside that on most keyboards: the
 * digit where the top row types "é" or "٢", or the Latin letter on a Greek or Cyrillic layout.
 * @param {KeyboardEvent} event
 */
export function namesOf({ key, code }) {
  const digit = /^Digit(\d)$/.exec(code);
  const foreign = key > "~" ? /^(?:Key|Numpad)(\w)$/.exec(code) : null;
  return [key, (digit ?? foreign)?.[1] ?? key].map((name) => name.toLowerCase());
}
