// Takes away what Safari on an iPhone lacks.

for (const owner of [Document.prototype, Element.prototype]) {
  for (const name of Object.getOwnPropertyNames(owner)) {
    if (/fullscreen|pointerlock/i.test(name)) delete owner[name];
  }
}
delete window.requestIdleCallback;
delete window.safari;
delete Navigator.prototype.vibrate;
delete window.ScreenOrientation?.prototype.lock;
Object.defineProperty(PerformanceObserver, "supportedEntryTypes", { value: ["mark", "measure"] });
