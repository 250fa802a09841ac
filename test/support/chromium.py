"""Starts the system's Chromium, headless and with no traffic of its own."""

import shutil

UNUSED_FEATURES = (
    # Each page would come with two more, for the pop-ups of an address bar that is never shown.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI", "InitialWebUI"),
    "SpareRendererForSitePerProcess",
    # This replaces Playwright's list, so it repeats what keeps Chromium steady and offline.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding"),
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "ThirdPartyStoragePartitioning"),
    *("SuppressFullscreenFromUnfocusedView", "AvoidCorsURLLoaderRestartOnRedirect"),
    *("LensOverlay", "MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying"),
    *("AimEnabled", "PreconnectToSearch", "Translate"),
)


def launch_chromium(playwright):
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    quiet = "--disable-background-networking --disable-component-update --disable-sync"
    return playwright.chromium.launch(
        executable_path=next(path for path in found if path),
        args=[
            *(*quiet.split(), "--no-first-run", "--enable-unsafe-swiftshader"),
            f"--disable-features={','.join(UNUSED_FEATURES)}",
        ],
    )
