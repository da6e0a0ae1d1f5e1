"""The page in a real browser, where there is one."""

import json
import re
import shutil
import subprocess
from html import unescape

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")

# The report allows no script, so an outer page holds it in a frame as wide as a phone, and measures it from there.
PROBE = """<iframe style="width:360px;height:700px" srcdoc="PAGE"></iframe><script>
onload = () => {
  const page = frames[0].document, root = page.documentElement;
  const chip = page.querySelector(".paper button");
  chip.focus();
  chip.click();
  const panel = page.querySelector(":popover-open");
  const seen = {overflow: root.scrollWidth - root.clientWidth, panel: panel.innerText};
  seen.focus = panel.contains(page.activeElement);
  page.activeElement.click();
  seen.returned = page.activeElement === chip && !page.querySelector(":popover-open");
  document.body.textContent = "SEEN" + JSON.stringify(seen) + "SEEN";
};</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_on_a_phone_nothing_overflows_and_a_verdict_opens_and_closes(page, tmp_path):
    probe = tmp_path / "probe.html"
    framed = page.replace("&", "&amp;").replace('"', "&quot;")
    probe.write_text('<!doctype html><meta charset="utf-8">' + PROBE.replace("PAGE", framed), encoding="utf-8")
    offline = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = [
        CHROMIUM,
        "--headless",
        "--no-sandbox",
        f"--user-data-dir={tmp_path}",
        *offline,
        "--dump-dom",
        probe.as_uri(),
    ]
    output = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, check=True).stdout
    seen = json.loads(unescape(re.search("SEEN({.*})SEEN", output)[1]))
    assert "9 exceeds 7" in seen.pop("panel")
    assert seen == {"overflow": 0, "focus": True, "returned": True}
