"""The variables of our own environment that commands get, since somebody named them."""

import os
from collections.abc import Iterable, Mapping

from phasewatch.core.errors import InputError
from phasewatch.host_settings import host_settings, passable

# Only these are ever named in a comment, which a pull request's author can read.
_OFTEN_NEEDED = (
    *("CC", "CXX", "FC", "DC", "AR", "LD", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "DFLAGS"),
    *("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"),
    *("PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "LLVM_DIR", "CONDA_PREFIX", "RUSTFLAGS"),
    *("JAVA_HOME", "GOROOT", "GOFLAGS", "NODE_PATH", "PYTHONPATH", "OCAMLPATH"),
)
# Behind a proxy that opens TLS, each package manager is told of its certificate in its own way.
_CERTIFICATE_VARIABLES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"),
    *("NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE"),
)


def certificates() -> dict[str, str]:
    """The variables that name the certificates to trust."""
    return {name: os.environ[name] for name in _CERTIFICATE_VARIABLES if os.environ.get(name)}


def passed_variables(more_names: Iterable[str] = ()) -> dict[str, str]:
    """Never by the config, which could then read secrets."""
    try:
        more = passable(tuple(" ".join(more_names).replace(",", " ").split()))
    except ValueError as error:
        raise InputError(f"--pass-env: {error}") from None
    names = sorted({*host_settings().pass_env, *more})
    return {name: os.environ[name] for name in names if name in os.environ}


def advice_on_dropped(given: Mapping[str, str], setting: str) -> str:
    """To add to the message of a failed build."""
    dropped = [f"`{name}`" for name in _OFTEN_NEEDED if os.environ.get(name) and name not in given]
    if not dropped:
        return ""
    return (
        f"\nThis machine sets {', '.join(dropped)}, which builds do not get. "
        f"To pass a variable on, name it in {setting}."
    )
