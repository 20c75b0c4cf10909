-- A chat's own choices, over those of the installation. Its tasks inherit them.
ALTER TABLE sessions ADD COLUMN model TEXT;
ALTER TABLE sessions ADD COLUMN effort TEXT;

-- What was charged for the calls that have no reported cost, and so no part in `cost_usd`.
ALTER TABLE runs ADD COLUMN estimated_usd REAL;
