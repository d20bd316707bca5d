"""STMG on sound and motion, beside random filters and beside a random forest."""
