# SPDX-License-Identifier: GPL-2.0
"""Headless Chromium, kept off the network, for the page's tests and its benchmark."""

import os
import shutil

PACKAGES = ["chromium", "chromium-driver", "python3-selenium", "fonts-dejavu-core"]
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--window-size=1400,1000"]


def start():
    # Not at the top: callers read PACKAGES in order to install it.
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium will not start as root with its sandbox.
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(options=options, service=Service(shutil.which("chromedriver")))
