"""Who a request comes from."""

import time
from base64 import b64decode
from dataclasses import dataclass, field
from functools import cached_property
from uuid import uuid4

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from demo.stand_in.state import ACTIONS_LOGIN, APP_ID, APP_LOGIN, TOKEN_LOGIN

TOKEN_LIFE_S = 3600
_MAX_JWT_LIFE_S = 600


@dataclass(frozen=True)
class Caller:
    login: str
    installation_id: int | None = None
    # The App itself, with its JWT.
    is_app: bool = False


@dataclass
class Credentials:
    user_token: str = field(default_factory=lambda: f"ghp_{uuid4().hex}")
    actions_token: str = field(default_factory=lambda: f"ghs_{uuid4().hex}")
    # Clear this to make them expire.
    installation_tokens: dict[str, int] = field(default_factory=dict)

    @cached_property
    def _key(self) -> rsa.RSAPrivateKey:
        return rsa.generate_private_key(public_exponent=65537, key_size=2048)

    @property
    def app_key_pem(self) -> bytes:
        return self._key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )

    def issue_token(self, installation_id: int) -> str:
        token = f"ghs_{APP_ID}_{uuid4().hex * 8}"
        self.installation_tokens[token] = installation_id
        return token

    def identify(self, authorization: str) -> Caller | None:
        scheme, _, secret = authorization.partition(" ")
        if scheme == "Basic":
            secret = b64decode(secret).decode().removeprefix("x-access-token:")
        if login := {self.user_token: TOKEN_LOGIN, self.actions_token: ACTIONS_LOGIN}.get(secret):
            return Caller(login)
        if installation_id := self.installation_tokens.get(secret):
            return Caller(APP_LOGIN, installation_id)
        return (
            Caller(APP_LOGIN, is_app=True) if scheme == "Bearer" and self._is_app(secret) else None
        )

    def _is_app(self, token: str) -> bool:
        try:
            claims = jwt.decode(token, self._key.public_key(), ["RS256"], issuer=str(APP_ID))
        except jwt.PyJWTError:
            return False
        return bool(claims["exp"] <= time.time() + _MAX_JWT_LIFE_S)
