// Starts the page, or says why it cannot. Any browser must be able to read this one file.

(function () {
  /** @param {string} id */
  function reveal(id) {
    /** @type {HTMLElement} */ (document.getElementById(id)).removeAttribute("hidden");
  }

  // The newest features that the page uses. A browser with these has the language that it needs.
  function isRecent() {
    try {
      var needed = [fetch, AbortSignal.timeout, createImageBitmap, HTMLDialogElement.prototype.showModal];
      var present = needed.every(function (feature) {
        return typeof feature === "function";
      });
      return present && "inert" in HTMLElement.prototype && CSS.supports("selector(:has(a))");
    } catch (missing) {
      return false;
    }
  }

  if (!isRecent()) return reveal("old-browser");
  var main = document.createElement("script");
  main.type = "module";
  main.src = "static/main.js";
  main.onerror = function () {
    reveal("not-loaded");
  };
  document.head.appendChild(main);
})();
