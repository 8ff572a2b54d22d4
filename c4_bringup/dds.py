"""Environment variables that configure DDS for the simulator, the demo and the tests."""

import os
from importlib import resources

_PRIVATE_DOMAINS = range(60, 100)  # robots mostly use low ids, and Linux's safe ones end at 101
_PROFILES_VARIABLE = "FASTDDS_DEFAULT_PROFILES_FILE"
_PROFILES_VARIABLE_TO_JAZZY = "FASTRTPS_DEFAULT_PROFILES_FILE"


def private_dds() -> dict[str, str]:
    """The environment for DDS on loopback, in a domain that no robot is likely to use."""
    user_domain = os.environ.get("ROS_DOMAIN_ID")
    domains = [domain for domain in _PRIVATE_DOMAINS if str(domain) != user_domain]
    environment = {
        "ROS_DOMAIN_ID": str(domains[os.getpid() % len(domains)]),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }
    if os.environ.get("ROS_DISTRO") == "humble":
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment


def large_message_environment() -> dict[str, str]:
    """The environment that lets a publisher send a whole image at once through Fast DDS.

    It is empty if the user has a Fast DDS profile of their own.
    """
    if _PROFILES_VARIABLE in os.environ or _PROFILES_VARIABLE_TO_JAZZY in os.environ:
        return {}
    profile = str(resources.files("c4_config") / "fastdds.xml")
    if os.environ.get("ROS_DISTRO") in ("humble", "jazzy"):
        return {_PROFILES_VARIABLE_TO_JAZZY: profile}
    return {_PROFILES_VARIABLE: profile}
