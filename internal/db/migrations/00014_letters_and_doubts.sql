-- +goose Up

ALTER TABLE dead_letters
    ADD valid_from timestamptz, -- of a request whose validity began before it became a letter
    ADD otp        boolean NOT NULL DEFAULT false; -- it seems to be one, whatever its routing key
CREATE INDEX dead_letters_without_class ON dead_letters (at)
    WHERE NOT erased AND due_kind = '' AND class NOT IN ('otp', 'transactional', 'marketing');

-- Messages that have had a part in doubt. A receipt that names no number may be about any of them.
CREATE TABLE doubts (
    message_id bigint NOT NULL,
    claimed_at timestamptz NOT NULL,
    carrier    text NOT NULL,
    PRIMARY KEY (carrier, claimed_at, message_id)
);
INSERT INTO doubts
SELECT m.id, m.claimed_at, m.carrier FROM dead_letters l JOIN messages m ON m.id = l.message_id
WHERE l.reason = 'in_doubt' AND m.claimed_at IS NOT NULL ON CONFLICT DO NOTHING;
