"""Results, the judge, statistics and evidence."""
