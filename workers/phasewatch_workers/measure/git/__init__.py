"""Getting the files of a revision: repositories, mirrors and checkouts."""
