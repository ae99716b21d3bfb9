"""The weather, from Open-Meteo, which needs no key."""

import os
from typing import Any, Literal

from pydantic import BaseModel

from tui_console import ToolError, tool

SKIES = {  # by WMO weather code
    (0,): "Clear sky",
    (1,): "Mainly clear",
    (2,): "Partly cloudy",
    (3,): "Overcast",
    (45, 48): "Fog",
    (51, 53, 55): "Drizzle",
    (56, 57): "Freezing drizzle",
    (61,): "Light rain",
    (63,): "Moderate rain",
    (65,): "Heavy rain",
    (66, 67): "Freezing rain",
    (71,): "Light snow",
    (73,): "Moderate snow",
    (75,): "Heavy snow",
    (77,): "Snow grains",
    (80, 81, 82): "Rain showers",
    (85, 86): "Snow showers",
    (95,): "Thunderstorm",
    (96, 99): "Thunderstorm with hail",
}
READINGS = {
    "temperature_2m": "temperature",
    "apparent_temperature": "feels like",
    "precipitation": "precipitation",
    "relative_humidity_2m": "humidity",
    "wind_speed_10m": "wind",
}
IMPERIAL = {"temperature_unit": "fahrenheit", "wind_speed_unit": "mph", "precipitation_unit": "inch"}


class WeatherPluginConfig(BaseModel):
    geocoding_url: str = "https://geocoding-api.open-meteo.com"
    forecast_url: str = "https://api.open-meteo.com"
    units: Literal["metric", "imperial"] = "metric"


class WeatherPlugin:
    """The weather now, anywhere. Data by Open-Meteo.com."""

    title = "Weather"

    def __init__(self, config: WeatherPluginConfig) -> None:
        self.config = config

    @tool(
        read_only=True,
        open_world=True,
        examples=["how warm is it in Lisbon?", "do I need an umbrella in Glasgow?", "weather for Kyoto"],
    )
    async def get_weather(self, city: str) -> str:
        """Get the current weather in a city: sun, rain or snow, temperature, humidity and wind.

        Args:
            city: The city's name. A state or country may follow after a comma.
        """
        found = await _get(self.config.geocoding_url, "/v1/search", {"name": city.strip(), "count": 1})
        if not found.get("results"):
            raise ToolError(f"Open-Meteo knows no place called {city!r}.")
        place = found["results"][0]
        query = {"latitude": place["latitude"], "longitude": place["longitude"]}
        query |= {"current": ",".join(["weather_code", *READINGS])} | (
            IMPERIAL if self.config.units == "imperial" else {}
        )
        forecast = await _get(self.config.forecast_url, "/v1/forecast", query)
        now, units = forecast["current"], forecast.get("current_units", {})
        sky = [words for codes, words in SKIES.items() if now.get("weather_code") in codes]
        readings = [
            f"{label} {now[key]} {units.get(key, '')}" for key, label in READINGS.items() if now.get(key) is not None
        ]
        where = dict.fromkeys(place[key] for key in ("name", "admin1", "country") if place.get(key))
        return f"{', '.join(where)}: {', '.join(sky + readings)}."


async def _get(base: str, path: str, query: dict[str, Any]) -> dict[str, Any]:
    import httpx2

    from tui_console.base import http
    from tui_console.base.errors import UserError

    url = base.rstrip("/").removesuffix(path).removesuffix("/v1") + path
    try:
        async with httpx2.AsyncClient(timeout=15, **http.options(url, os.environ)) as client:
            response = await client.get(url, params=query)
        answer = dict(response.json())
    except (httpx2.HTTPError, httpx2.InvalidURL, UserError) as error:
        raise ToolError(f"{url} could not be reached: {http.reason(error)}.") from error
    except (ValueError, TypeError) as error:
        raise ToolError(f"{url} answered {response.status_code}, and not with JSON.") from error
    if not response.is_success:
        raise ToolError(f"{url} answered {response.status_code}: {answer.get('reason', response.reason_phrase)}")
    return answer
