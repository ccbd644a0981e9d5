"""An HTTP client that goes the way git would: by the proxy settings, and trusting the system's certificates."""

import ssl
from collections.abc import Mapping
from ipaddress import ip_address, ip_network
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import httpx
import truststore


def client_for(url: str, headers: Mapping[str, str], seconds: float) -> httpx.Client:
    """A client for the host of `url` alone. Raises ValueError or httpx.InvalidURL if its proxy cannot be used."""
    certificates = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    proxy = None
    if proxy_url := _proxy_for(httpx.URL(url)):
        proxy = httpx.Proxy(proxy_url, ssl_context=certificates if proxy_url.scheme == "https" else None)
    # Left to read the environment, httpx fails on settings that concern other hosts, such as an IPv6 range.
    return httpx.Client(headers=headers, timeout=seconds, proxy=proxy, verify=certificates, trust_env=False)


def _proxy_for(url: httpx.URL) -> httpx.URL | None:
    settings = getproxies_environment()
    proxy = settings.get(url.scheme) or settings.get("all")
    if not proxy or proxy_bypass_environment(url.netloc.decode(), settings):
        return None
    if any(_is_in_range(url.host, entry.strip(" []")) for entry in settings.get("no", "").split(",")):
        return None
    return httpx.URL(proxy if "://" in proxy else f"http://{proxy}")


def _is_in_range(host: str, addresses: str) -> bool:
    try:
        return ip_address(host) in ip_network(addresses, strict=False)
    except ValueError:  # one of them is a name
        return False
