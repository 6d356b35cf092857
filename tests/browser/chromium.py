"""How the tests start Chromium."""

import os
import shutil

import pytest

# A second --disable-features replaces Playwright's, so what matters of that list is repeated.
_DISABLED_BY_PLAYWRIGHT = (
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding"),
    *("SuppressFullscreenFromUnfocusedView", "ThirdPartyStoragePartitioning", "HttpsUpgrades"),
    *("HttpsFirstBalancedModeAutoEnable", "LensOverlay", "MediaRouter", "OptimizationHints"),
    *("NetworkTimeServiceQuerying", "AimEnabled", "PreconnectToSearch"),
)
# Each starts a renderer in every new context, which no test uses.
_IDLE_RENDERERS = ("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess")


def launch_options():
    names = [os.environ.get("SEEALIKE_BROWSER", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("needs Chromium on PATH, or its path in SEEALIKE_BROWSER")
    arguments = [
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
        f"--disable-features={','.join(_DISABLED_BY_PLAYWRIGHT + _IDLE_RENDERERS)}",
    ]
    return {"executable_path": program, "args": arguments}
