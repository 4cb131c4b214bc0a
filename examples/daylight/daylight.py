"""A web service that knows nothing of souk: GET /daylight?city=Lisbon, behind an API key.

Usage: DAYLIGHT_KEY=... python3 daylight.py PORT
"""

import hmac
import json
import math
import os
import sys
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

LATITUDES = {
    "lisbon": 38.72,
    "nairobi": -1.29,
    "new york": 40.71,
    "oslo": 59.91,
    "são paulo": -23.55,
    "sydney": -33.87,
    "tokyo": 35.68,
}


def daylight_hours(latitude: float, day: date) -> float:
    """The sunrise equation, with the sun 0.833° below the horizon at its rising."""
    season = 2 * math.pi * (day.timetuple().tm_yday + 10) / 365
    sun = math.radians(-23.44) * math.cos(season)
    place = math.radians(latitude)
    height = math.sin(math.radians(-0.833)) - math.sin(place) * math.sin(sun)
    cosine = height / (math.cos(place) * math.cos(sun))
    return 24 * math.acos(max(-1, min(1, cosine))) / math.pi


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        city = parse_qs(url.query).get("city", [""])[0]
        if not hmac.compare_digest(self.headers.get("X-Api-Key", "").encode(), KEY):
            self.reply(401, {"error": "wrong key"})
        elif url.path != "/daylight" or city.lower() not in LATITUDES:
            self.reply(404, {"error": "no such city"})
        else:
            hours = round(daylight_hours(LATITUDES[city.lower()], date.today()), 1)
            self.reply(200, {"hours": hours, "text": f"{city} has about {hours} hours of daylight today."})

    def reply(self, status: int, body: object) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


if __name__ == "__main__":
    KEY = os.environ["DAYLIGHT_KEY"].encode()
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print(f"Listening at http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
