"""Providers, the one client, its ledger and its limits. Knows no Markdown."""
