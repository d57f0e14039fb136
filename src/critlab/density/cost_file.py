"""The shape of a user's own cost table. It is apart so that the shipped table is read without pydantic."""

import datetime

from pydantic import BaseModel, Field

from critlab.density.billing import Rule


class CostFile(BaseModel, extra="forbid"):
    date: datetime.date
    """When the rules were last checked."""
    rules: list[Rule] = Field(min_length=1)
