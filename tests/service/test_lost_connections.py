"""A connection to Postgres that is cut is an outage, and never taken for a bug."""

from contextlib import closing

import psycopg
import pytest
from sqlalchemy import func, select

from demo.processes import wait_for
from phasewatch.store.database import UNAVAILABLE, Database
from tests.service.bot import is_alive


def test_a_read_that_is_over_stands_although_its_connection_is_cut(postgres):
    with closing(Database(url := postgres.new_database())) as database:
        with database.reading() as session, psycopg.connect(url) as other:
            pid = session.scalar(select(func.pg_backend_pid()))
            other.execute("SELECT pg_terminate_backend(%s, 30000)", [pid])
        assert database.engine.pool.checkedout() == 0
        with database.reading() as session:
            assert session.scalar(select(func.pg_backend_pid())) != pid


def test_a_process_that_was_frozen_in_a_transaction_finds_an_outage(postgres):
    with closing(Database(postgres.new_database(), stall_limit_s=0.5)) as database:
        with pytest.raises(UNAVAILABLE), database.transaction() as session:
            pid = session.scalar(select(func.pg_backend_pid()))
            wait_for(lambda: not is_alive(pid), "Postgres to give up on it")
            session.scalar(select(1))
        assert database.engine.pool.checkedout() == 0
