"""Lists, paged by cursor with a Link header."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel

from phasewatch.web.dependencies import ServiceDep

Listed = TypeVar("Listed")


class Page(BaseModel, Generic[Listed]):
    items: list[Listed]


def _cursor(pattern: str) -> Any:
    return Query(pattern=pattern, description="From the Link header.")


@dataclass
class Pager:
    request: Request
    response: Response
    service: ServiceDep
    limit: Annotated[int, Query(ge=1, le=1000, description="The most items in a page.")] = 100
    cursor: Annotated[str | None, _cursor(r"^[0-9]{1,9}$")] = None

    def after(self) -> tuple[int, int] | None:
        """The sort key of the last item that the caller has."""
        if self.cursor is None:
            return None
        first, _, second = self.cursor.partition(".")
        return int(first), int(second or 0)

    def cut(
        self, found: Sequence[Listed], key: Callable[[Listed], tuple[int, ...]]
    ) -> Sequence[Listed]:
        """Give it up to `limit` + 1 items. The extra one shows that there is a next page."""
        if len(found) > self.limit:
            cursor = ".".join(map(str, key(found[self.limit - 1])))
            url = self.request.url.include_query_params(cursor=cursor)
            base = self.service.settings.public_url
            link = f"{base}{url.path}?{url.query}" if base else url
            self.response.headers["Link"] = f'<{link}>; rel="next"'
        return found[: self.limit]


@dataclass
class CommitPager(Pager):
    """For a list in history's order: a commit's position, then a place within the commit."""

    cursor: Annotated[str | None, _cursor(r"^-?[0-9]{1,9}\.[0-9]{1,9}$")] = None


PagerDep = Annotated[Pager, Depends()]
CommitPagerDep = Annotated[CommitPager, Depends()]
