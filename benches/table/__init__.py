"""The speed table: STMG and its peers, doing the same work in the same run."""
