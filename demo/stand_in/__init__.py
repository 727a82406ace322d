"""A local stand-in for GitHub, which keeps state, sends signed webhooks and answers the API."""

from demo.stand_in.server import Fault, StandIn
from demo.stand_in.state import Comment, PullRequest, Repository

__all__ = ["Comment", "Fault", "PullRequest", "Repository", "StandIn"]
