"""The page in Firefox, for which Debian has no driver. A script that is added to the page uses it,
and sends back what it saw."""
import http.server
import json
import queue
import re
import threading

import pytest

import charted
from harness import TIMEOUT_S, need_command, sample
from records import FIXTURES

USER = """<script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("load", () => setTimeout(() => {
    const text = document.body.innerText;
    for (const button of document.querySelectorAll(".choice button, th button, .flame button"))
        button.click();
    const drawn = [...document.querySelectorAll(".plot polygon, .track span")]
        .filter((shape) => shape.getBoundingClientRect().width > 0).length;
    fetch("/", { method: "POST", body: JSON.stringify({ errors, text, drawn }) });
}, 500));
</script>"""


def visit(run, page):
    seen = queue.Queue()
    text = re.sub(r"<meta http-equiv[^>]*>", "", page.read_text())
    text = text.replace("<title>", USER + "<title>", 1)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(text.encode())

        def do_POST(self):
            seen.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        run.start(need_command("firefox-esr"), "--headless",
                  f"http://127.0.0.1:{server.server_port}/",
                  layer=False, env={"HOME": run.folder})
        try:
            return seen.get(timeout=TIMEOUT_S)
        finally:
            server.shutdown()


@pytest.mark.slow
@pytest.mark.parametrize("source, phrase", [("keeps-stages", "could do with 64.0 MiB"),
                                            ("h200-holes", "measured by the system")])
def test_the_page_draws_and_takes_clicks(run, source, phrase):
    record = FIXTURES / f"cards/{source}.json"
    record = record if record.exists() else run(sample(source)).record_path
    seen = visit(run, charted.convert(run.folder, "html", record))
    assert seen["errors"] == [] and phrase in seen["text"] and seen["drawn"] > 0
