-- Written by `make fixture`; see testdata/README.md.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.account_keys (
    id text NOT NULL,
    account_id integer NOT NULL,
    secret_hash bytea NOT NULL,
    label text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone,
    signing boolean DEFAULT false NOT NULL
);
CREATE TABLE public.account_numbers (
    number text NOT NULL,
    account_id integer NOT NULL
);
CREATE TABLE public.accounts (
    id integer NOT NULL,
    name text NOT NULL,
    currency text NOT NULL,
    billing text NOT NULL,
    amqp_user text DEFAULT ''::text NOT NULL,
    country text DEFAULT ''::text NOT NULL,
    default_from text DEFAULT ''::text NOT NULL,
    tier text DEFAULT ''::text NOT NULL,
    all_events boolean DEFAULT false NOT NULL,
    event_queue boolean DEFAULT true NOT NULL,
    event_batch integer DEFAULT 1 NOT NULL,
    max_segments integer DEFAULT 10 NOT NULL,
    credit_limit bigint,
    reserve bigint DEFAULT 0 NOT NULL,
    low_balance bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    http_rate integer DEFAULT 0 NOT NULL,
    cursor_key bytea DEFAULT uuid_send(gen_random_uuid()) NOT NULL,
    CONSTRAINT accounts_billing_check CHECK ((billing = ANY (ARRAY['prepaid'::text, 'postpaid'::text, 'none'::text])))
);
ALTER TABLE public.accounts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.accounts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.archived_charges (
    account_id integer NOT NULL,
    day date NOT NULL,
    messages bigint NOT NULL,
    charged bigint NOT NULL
);
CREATE TABLE public.attempts (
    message_id bigint NOT NULL,
    sent_at timestamp with time zone NOT NULL,
    answered_at timestamp with time zone NOT NULL,
    match_key bigint,
    attempt integer NOT NULL,
    part smallint NOT NULL,
    bind smallint NOT NULL,
    carrier text NOT NULL,
    outcome text NOT NULL,
    status text NOT NULL,
    carrier_id text NOT NULL,
    recipient text NOT NULL
)
PARTITION BY RANGE (sent_at);
CREATE TABLE public.attempts_20270101 (
    message_id bigint NOT NULL,
    sent_at timestamp with time zone NOT NULL,
    answered_at timestamp with time zone NOT NULL,
    match_key bigint,
    attempt integer NOT NULL,
    part smallint NOT NULL,
    bind smallint NOT NULL,
    carrier text NOT NULL,
    outcome text NOT NULL,
    status text NOT NULL,
    carrier_id text NOT NULL,
    recipient text NOT NULL
);
CREATE TABLE public.attempts_20270102 (
    message_id bigint NOT NULL,
    sent_at timestamp with time zone NOT NULL,
    answered_at timestamp with time zone NOT NULL,
    match_key bigint,
    attempt integer NOT NULL,
    part smallint NOT NULL,
    bind smallint NOT NULL,
    carrier text NOT NULL,
    outcome text NOT NULL,
    status text NOT NULL,
    carrier_id text NOT NULL,
    recipient text NOT NULL
);
CREATE TABLE public.attempts_20270103 (
    message_id bigint NOT NULL,
    sent_at timestamp with time zone NOT NULL,
    answered_at timestamp with time zone NOT NULL,
    match_key bigint,
    attempt integer NOT NULL,
    part smallint NOT NULL,
    bind smallint NOT NULL,
    carrier text NOT NULL,
    outcome text NOT NULL,
    status text NOT NULL,
    carrier_id text NOT NULL,
    recipient text NOT NULL
);
CREATE TABLE public.attempts_20270104 (
    message_id bigint NOT NULL,
    sent_at timestamp with time zone NOT NULL,
    answered_at timestamp with time zone NOT NULL,
    match_key bigint,
    attempt integer NOT NULL,
    part smallint NOT NULL,
    bind smallint NOT NULL,
    carrier text NOT NULL,
    outcome text NOT NULL,
    status text NOT NULL,
    carrier_id text NOT NULL,
    recipient text NOT NULL
);
CREATE TABLE public.attempts_20270105 (
    message_id bigint NOT NULL,
    sent_at timestamp with time zone NOT NULL,
    answered_at timestamp with time zone NOT NULL,
    match_key bigint,
    attempt integer NOT NULL,
    part smallint NOT NULL,
    bind smallint NOT NULL,
    carrier text NOT NULL,
    outcome text NOT NULL,
    status text NOT NULL,
    carrier_id text NOT NULL,
    recipient text NOT NULL
);
CREATE TABLE public.audit_log (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    who text NOT NULL,
    why text NOT NULL,
    action text NOT NULL,
    target text NOT NULL,
    detail text NOT NULL
);
ALTER TABLE public.audit_log ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.backlog (
    carrier text NOT NULL,
    class smallint NOT NULL,
    first_id bigint NOT NULL,
    messages bigint NOT NULL,
    segments bigint NOT NULL
)
WITH (fillfactor='30');
CREATE TABLE public.balances (
    account_id integer NOT NULL,
    balance bigint DEFAULT 0 NOT NULL,
    frozen bigint DEFAULT 0 NOT NULL,
    total_charges bigint DEFAULT 0 NOT NULL,
    total_messages bigint DEFAULT 0 NOT NULL,
    CONSTRAINT balances_frozen_check CHECK ((frozen >= 0))
)
WITH (fillfactor='20');
CREATE TABLE public.campaign_batches (
    id bigint NOT NULL,
    campaign_id bigint NOT NULL,
    run integer NOT NULL,
    messages bigint[] NOT NULL,
    counted jsonb NOT NULL,
    look_at timestamp with time zone NOT NULL
);
ALTER TABLE public.campaign_batches ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.campaign_batches_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.campaign_chunks (
    campaign_id bigint NOT NULL,
    chunk integer NOT NULL,
    recipients bytea NOT NULL,
    repeats integer[] DEFAULT '{}'::integer[] NOT NULL
);
CREATE TABLE public.campaign_runs (
    campaign_id bigint NOT NULL,
    run integer NOT NULL,
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    funnel jsonb NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.campaigns (
    id bigint NOT NULL,
    name text,
    account_id integer NOT NULL,
    state text NOT NULL,
    note text DEFAULT ''::text NOT NULL,
    plan jsonb NOT NULL,
    file jsonb DEFAULT '{}'::jsonb NOT NULL,
    progress jsonb DEFAULT '{}'::jsonb NOT NULL,
    next_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT campaigns_state_check CHECK ((state = ANY (ARRAY['draft'::text, 'scheduled'::text, 'running'::text, 'paused'::text, 'finished'::text, 'cancelled'::text])))
)
WITH (fillfactor='20');
ALTER TABLE public.campaigns ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.campaigns_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.captured_pdus (
    capture_id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    number bigint NOT NULL,
    slot integer NOT NULL,
    sent boolean NOT NULL,
    frame bytea NOT NULL
);
CREATE TABLE public.captures (
    id bigint NOT NULL,
    carrier text NOT NULL,
    who text NOT NULL,
    with_text boolean NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    until timestamp with time zone NOT NULL,
    max_bytes bigint NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    pdus bigint DEFAULT 0 NOT NULL,
    dropped bigint DEFAULT 0 NOT NULL,
    filled boolean DEFAULT false NOT NULL
);
ALTER TABLE public.captures ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.captures_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.carrier_reports (
    node integer NOT NULL,
    carrier text NOT NULL,
    at timestamp with time zone NOT NULL,
    report text NOT NULL
)
WITH (fillfactor='30');
CREATE TABLE public.commits (
    writer bigint NOT NULL,
    token bigint NOT NULL,
    at timestamp with time zone NOT NULL
)
WITH (fillfactor='20');
CREATE TABLE public.controls (
    id bigint NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    account_id integer NOT NULL,
    route json,
    since timestamp with time zone DEFAULT now() NOT NULL,
    until timestamp with time zone,
    who text NOT NULL,
    why text NOT NULL,
    CONSTRAINT controls_kind_check CHECK ((kind = ANY (ARRAY['carrier'::text, 'class'::text, 'account'::text, 'route'::text])))
);
ALTER TABLE public.controls ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.controls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.counters (
    expires_at timestamp with time zone NOT NULL,
    key bytea NOT NULL,
    log bytea NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.dead_letters (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    account text NOT NULL,
    request_id text NOT NULL,
    class text NOT NULL,
    publisher text NOT NULL,
    carrier text NOT NULL,
    message_id bigint,
    body bytea NOT NULL,
    due_kind text DEFAULT ''::text NOT NULL,
    due_key text DEFAULT ''::text NOT NULL,
    erased boolean DEFAULT false NOT NULL,
    replayed_at timestamp with time zone,
    replayed_as bigint,
    valid_from timestamp with time zone,
    otp boolean DEFAULT false NOT NULL
);
ALTER TABLE public.dead_letters ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.dead_letters_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.doubts (
    message_id bigint NOT NULL,
    claimed_at timestamp with time zone NOT NULL,
    carrier text NOT NULL
);
CREATE TABLE public.due (
    id bigint NOT NULL,
    due_at timestamp with time zone NOT NULL,
    node integer NOT NULL,
    items integer NOT NULL,
    kind text NOT NULL,
    key text NOT NULL,
    payload bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', toast.autovacuum_vacuum_scale_factor='0', toast.autovacuum_vacuum_threshold='5000');
ALTER TABLE ONLY public.due ALTER COLUMN payload SET COMPRESSION lz4;
ALTER TABLE public.due ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.due_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.event_jams (
    account text NOT NULL
);
CREATE TABLE public.exchange_rates (
    id integer NOT NULL,
    base text NOT NULL,
    quote text NOT NULL,
    rate numeric NOT NULL,
    effective_from timestamp with time zone NOT NULL,
    CONSTRAINT exchange_rates_rate_check CHECK ((rate > (0)::numeric))
);
ALTER TABLE public.exchange_rates ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.exchange_rates_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.goose_db_version (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.goose_db_version ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.goose_db_version_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.inbound (
    id bigint NOT NULL,
    received_at timestamp with time zone NOT NULL,
    account_id integer,
    carrier text NOT NULL,
    sender text NOT NULL,
    recipient text NOT NULL,
    complete boolean NOT NULL,
    body bytea NOT NULL,
    raw bytea NOT NULL,
    is_data boolean DEFAULT false NOT NULL,
    erased boolean DEFAULT false NOT NULL,
    params json
);
CREATE TABLE public.inbound_parts (
    carrier text NOT NULL,
    sender text NOT NULL,
    recipient text NOT NULL,
    reference integer NOT NULL,
    total integer NOT NULL,
    number integer NOT NULL,
    alphabet integer NOT NULL,
    data bytea NOT NULL,
    received_at timestamp with time zone NOT NULL,
    params json
);
CREATE TABLE public.late_changes (
    taken_on timestamp with time zone NOT NULL,
    changed_on timestamp with time zone NOT NULL
);
CREATE TABLE public.ledger (
    id bigint NOT NULL,
    account_id integer NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    kind text NOT NULL,
    amount bigint NOT NULL,
    messages integer DEFAULT 0 NOT NULL,
    reference text,
    total_charges bigint DEFAULT 0 NOT NULL,
    total_messages bigint DEFAULT 0 NOT NULL,
    CONSTRAINT ledger_kind_check CHECK ((kind = ANY (ARRAY['credit'::text, 'reversal'::text, 'charge'::text, 'adjustment'::text])))
);
ALTER TABLE public.ledger ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.ledger_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.listed_numbers (
    list text NOT NULL COLLATE pg_catalog."C",
    account_id integer NOT NULL,
    number text NOT NULL COLLATE pg_catalog."C",
    source text NOT NULL,
    added_at timestamp with time zone NOT NULL,
    CONSTRAINT listed_numbers_list_check CHECK ((list = ANY (ARRAY['optout'::text, 'block'::text])))
);
CREATE TABLE public.login_attempts (
    at timestamp with time zone DEFAULT now() NOT NULL,
    name text NOT NULL,
    address text NOT NULL
);
CREATE TABLE public.messages (
    id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    price bigint NOT NULL,
    failed_price bigint,
    cost bigint NOT NULL,
    charged bigint NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    not_before timestamp with time zone,
    claimed_at timestamp with time zone,
    waiting_since timestamp with time zone,
    check_at timestamp with time zone,
    account_id integer NOT NULL,
    price_rate integer NOT NULL,
    cost_rate integer NOT NULL,
    reference integer NOT NULL,
    sequence integer NOT NULL,
    attempt integer NOT NULL,
    node integer NOT NULL,
    class smallint NOT NULL,
    segments smallint NOT NULL,
    carrier_segments smallint NOT NULL,
    retries smallint NOT NULL,
    resends smallint NOT NULL,
    request_id text NOT NULL,
    recipient text NOT NULL COLLATE pg_catalog."C",
    country text NOT NULL,
    network text NOT NULL,
    sender text NOT NULL,
    carrier text NOT NULL,
    route text NOT NULL,
    refused_by text NOT NULL,
    state text NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    carrier_status text NOT NULL,
    carrier_error text NOT NULL,
    parts text NOT NULL,
    metadata text NOT NULL,
    body bytea NOT NULL,
    extras text NOT NULL
)
PARTITION BY RANGE (id);
CREATE TABLE public.messages_20270101 (
    id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    price bigint NOT NULL,
    failed_price bigint,
    cost bigint NOT NULL,
    charged bigint NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    not_before timestamp with time zone,
    claimed_at timestamp with time zone,
    waiting_since timestamp with time zone,
    check_at timestamp with time zone,
    account_id integer NOT NULL,
    price_rate integer NOT NULL,
    cost_rate integer NOT NULL,
    reference integer NOT NULL,
    sequence integer NOT NULL,
    attempt integer NOT NULL,
    node integer NOT NULL,
    class smallint NOT NULL,
    segments smallint NOT NULL,
    carrier_segments smallint NOT NULL,
    retries smallint NOT NULL,
    resends smallint NOT NULL,
    request_id text NOT NULL,
    recipient text NOT NULL COLLATE pg_catalog."C",
    country text NOT NULL,
    network text NOT NULL,
    sender text NOT NULL,
    carrier text NOT NULL,
    route text NOT NULL,
    refused_by text NOT NULL,
    state text NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    carrier_status text NOT NULL,
    carrier_error text NOT NULL,
    parts text NOT NULL,
    metadata text NOT NULL,
    body bytea NOT NULL,
    extras text NOT NULL
)
WITH (fillfactor='47');
CREATE TABLE public.messages_20270102 (
    id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    price bigint NOT NULL,
    failed_price bigint,
    cost bigint NOT NULL,
    charged bigint NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    not_before timestamp with time zone,
    claimed_at timestamp with time zone,
    waiting_since timestamp with time zone,
    check_at timestamp with time zone,
    account_id integer NOT NULL,
    price_rate integer NOT NULL,
    cost_rate integer NOT NULL,
    reference integer NOT NULL,
    sequence integer NOT NULL,
    attempt integer NOT NULL,
    node integer NOT NULL,
    class smallint NOT NULL,
    segments smallint NOT NULL,
    carrier_segments smallint NOT NULL,
    retries smallint NOT NULL,
    resends smallint NOT NULL,
    request_id text NOT NULL,
    recipient text NOT NULL COLLATE pg_catalog."C",
    country text NOT NULL,
    network text NOT NULL,
    sender text NOT NULL,
    carrier text NOT NULL,
    route text NOT NULL,
    refused_by text NOT NULL,
    state text NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    carrier_status text NOT NULL,
    carrier_error text NOT NULL,
    parts text NOT NULL,
    metadata text NOT NULL,
    body bytea NOT NULL,
    extras text NOT NULL
)
WITH (fillfactor='47');
CREATE TABLE public.messages_20270103 (
    id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    price bigint NOT NULL,
    failed_price bigint,
    cost bigint NOT NULL,
    charged bigint NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    not_before timestamp with time zone,
    claimed_at timestamp with time zone,
    waiting_since timestamp with time zone,
    check_at timestamp with time zone,
    account_id integer NOT NULL,
    price_rate integer NOT NULL,
    cost_rate integer NOT NULL,
    reference integer NOT NULL,
    sequence integer NOT NULL,
    attempt integer NOT NULL,
    node integer NOT NULL,
    class smallint NOT NULL,
    segments smallint NOT NULL,
    carrier_segments smallint NOT NULL,
    retries smallint NOT NULL,
    resends smallint NOT NULL,
    request_id text NOT NULL,
    recipient text NOT NULL COLLATE pg_catalog."C",
    country text NOT NULL,
    network text NOT NULL,
    sender text NOT NULL,
    carrier text NOT NULL,
    route text NOT NULL,
    refused_by text NOT NULL,
    state text NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    carrier_status text NOT NULL,
    carrier_error text NOT NULL,
    parts text NOT NULL,
    metadata text NOT NULL,
    body bytea NOT NULL,
    extras text NOT NULL
)
WITH (fillfactor='47');
CREATE TABLE public.messages_20270104 (
    id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    price bigint NOT NULL,
    failed_price bigint,
    cost bigint NOT NULL,
    charged bigint NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    not_before timestamp with time zone,
    claimed_at timestamp with time zone,
    waiting_since timestamp with time zone,
    check_at timestamp with time zone,
    account_id integer NOT NULL,
    price_rate integer NOT NULL,
    cost_rate integer NOT NULL,
    reference integer NOT NULL,
    sequence integer NOT NULL,
    attempt integer NOT NULL,
    node integer NOT NULL,
    class smallint NOT NULL,
    segments smallint NOT NULL,
    carrier_segments smallint NOT NULL,
    retries smallint NOT NULL,
    resends smallint NOT NULL,
    request_id text NOT NULL,
    recipient text NOT NULL COLLATE pg_catalog."C",
    country text NOT NULL,
    network text NOT NULL,
    sender text NOT NULL,
    carrier text NOT NULL,
    route text NOT NULL,
    refused_by text NOT NULL,
    state text NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    carrier_status text NOT NULL,
    carrier_error text NOT NULL,
    parts text NOT NULL,
    metadata text NOT NULL,
    body bytea NOT NULL,
    extras text NOT NULL
)
WITH (fillfactor='47');
CREATE TABLE public.messages_20270105 (
    id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    price bigint NOT NULL,
    failed_price bigint,
    cost bigint NOT NULL,
    charged bigint NOT NULL,
    changed_at timestamp with time zone NOT NULL,
    not_before timestamp with time zone,
    claimed_at timestamp with time zone,
    waiting_since timestamp with time zone,
    check_at timestamp with time zone,
    account_id integer NOT NULL,
    price_rate integer NOT NULL,
    cost_rate integer NOT NULL,
    reference integer NOT NULL,
    sequence integer NOT NULL,
    attempt integer NOT NULL,
    node integer NOT NULL,
    class smallint NOT NULL,
    segments smallint NOT NULL,
    carrier_segments smallint NOT NULL,
    retries smallint NOT NULL,
    resends smallint NOT NULL,
    request_id text NOT NULL,
    recipient text NOT NULL COLLATE pg_catalog."C",
    country text NOT NULL,
    network text NOT NULL,
    sender text NOT NULL,
    carrier text NOT NULL,
    route text NOT NULL,
    refused_by text NOT NULL,
    state text NOT NULL,
    reason text NOT NULL,
    detail text NOT NULL,
    carrier_status text NOT NULL,
    carrier_error text NOT NULL,
    parts text NOT NULL,
    metadata text NOT NULL,
    body bytea NOT NULL,
    extras text NOT NULL
)
WITH (fillfactor='47');
CREATE TABLE public.networks (
    prefix text NOT NULL,
    network text NOT NULL
);
CREATE TABLE public.networks_version (
    version bigint NOT NULL
);
CREATE SEQUENCE public.node_ids
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
    CYCLE;
CREATE TABLE public.nodes (
    id integer NOT NULL,
    name text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    wants text[] NOT NULL,
    holds text[] NOT NULL,
    failing text[] NOT NULL
);
CREATE TABLE public.operator_tokens (
    hash bytea NOT NULL,
    name text NOT NULL,
    is_link boolean NOT NULL,
    used_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.operators (
    name text NOT NULL,
    role text NOT NULL,
    password_hash text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT operators_role_check CHECK ((role = ANY (ARRAY['viewer'::text, 'operator'::text])))
);
CREATE TABLE public.outages (
    started_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone NOT NULL
);
CREATE TABLE public.policies (
    account_id integer NOT NULL,
    source text NOT NULL
);
CREATE TABLE public.pulse (
    seen_at timestamp with time zone NOT NULL
);
CREATE TABLE public.quality (
    carrier text NOT NULL,
    country text NOT NULL,
    slot timestamp with time zone NOT NULL,
    submits integer NOT NULL,
    errors integer NOT NULL,
    answers integer NOT NULL,
    response_seconds double precision NOT NULL,
    awaited integer NOT NULL,
    receipted integer NOT NULL,
    delivered integer NOT NULL,
    failed integer NOT NULL,
    unreported integer NOT NULL,
    bounced integer NOT NULL,
    latencies integer[] NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE public.quality_nodes (
    node integer NOT NULL,
    counted_until timestamp with time zone NOT NULL,
    excused_until timestamp with time zone NOT NULL
)
WITH (fillfactor='20');
CREATE TABLE public.rate_sheets (
    id integer NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    version bigint DEFAULT 0 NOT NULL,
    CONSTRAINT rate_sheets_kind_check CHECK ((kind = ANY (ARRAY['account'::text, 'default'::text, 'carrier'::text])))
);
ALTER TABLE public.rate_sheets ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.rate_sheets_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.rates (
    id integer NOT NULL,
    sheet_id integer NOT NULL,
    destination text NOT NULL,
    effective_from timestamp with time zone NOT NULL,
    ended boolean NOT NULL,
    price bigint NOT NULL,
    failed_price bigint NOT NULL,
    currency text NOT NULL,
    imported_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT rates_check CHECK (((failed_price >= 0) AND (failed_price <= price))),
    CONSTRAINT rates_price_check CHECK ((price >= 0))
);
ALTER TABLE public.rates ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.rates_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.rebinds (
    carrier text NOT NULL,
    slot integer NOT NULL,
    orders bigint NOT NULL
);
CREATE TABLE public.receipts (
    id bigint NOT NULL,
    received_at timestamp with time zone NOT NULL,
    message_id bigint,
    part smallint NOT NULL,
    carrier text NOT NULL,
    result text NOT NULL,
    raw bytea NOT NULL
)
PARTITION BY RANGE (id);
CREATE TABLE public.receipts_20270101 (
    id bigint NOT NULL,
    received_at timestamp with time zone NOT NULL,
    message_id bigint,
    part smallint NOT NULL,
    carrier text NOT NULL,
    result text NOT NULL,
    raw bytea NOT NULL
);
CREATE TABLE public.receipts_20270102 (
    id bigint NOT NULL,
    received_at timestamp with time zone NOT NULL,
    message_id bigint,
    part smallint NOT NULL,
    carrier text NOT NULL,
    result text NOT NULL,
    raw bytea NOT NULL
);
CREATE TABLE public.receipts_20270103 (
    id bigint NOT NULL,
    received_at timestamp with time zone NOT NULL,
    message_id bigint,
    part smallint NOT NULL,
    carrier text NOT NULL,
    result text NOT NULL,
    raw bytea NOT NULL
);
CREATE TABLE public.receipts_20270104 (
    id bigint NOT NULL,
    received_at timestamp with time zone NOT NULL,
    message_id bigint,
    part smallint NOT NULL,
    carrier text NOT NULL,
    result text NOT NULL,
    raw bytea NOT NULL
);
CREATE TABLE public.receipts_20270105 (
    id bigint NOT NULL,
    received_at timestamp with time zone NOT NULL,
    message_id bigint,
    part smallint NOT NULL,
    carrier text NOT NULL,
    result text NOT NULL,
    raw bytea NOT NULL
);
CREATE TABLE public.reload_answers (
    node integer NOT NULL,
    revision bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    refused boolean NOT NULL,
    detail text NOT NULL
);
CREATE TABLE public.requests (
    message_id bigint NOT NULL,
    digest bigint NOT NULL,
    account_id integer NOT NULL,
    request_id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.revisions (
    topic text NOT NULL,
    revision bigint NOT NULL
);
CREATE TABLE public.route_health (
    carrier text NOT NULL,
    country text NOT NULL,
    unjudged timestamp with time zone NOT NULL,
    healthy boolean DEFAULT true NOT NULL,
    health json DEFAULT '{}'::json NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.spared_texts (
    id bigint NOT NULL,
    look_at timestamp with time zone NOT NULL
);
CREATE TABLE public.sweeps (
    name text NOT NULL,
    "position" bigint NOT NULL
);
CREATE TABLE public.templates (
    id bigint NOT NULL,
    account_id integer NOT NULL,
    name text NOT NULL,
    language text NOT NULL,
    version integer NOT NULL,
    state text NOT NULL,
    body text NOT NULL,
    variables text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT templates_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'approved'::text, 'rejected'::text])))
);
ALTER TABLE public.templates ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.templates_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.traffic (
    at timestamp with time zone NOT NULL,
    messages bigint NOT NULL,
    delivered bigint NOT NULL,
    sent bigint NOT NULL,
    failed bigint NOT NULL,
    unknown bigint NOT NULL,
    unsent bigint NOT NULL,
    quick bigint NOT NULL,
    segments bigint NOT NULL,
    uncosted bigint NOT NULL,
    revenue bigint NOT NULL,
    cost bigint NOT NULL,
    account integer NOT NULL,
    class smallint NOT NULL,
    level smallint NOT NULL,
    span smallint NOT NULL,
    carrier text NOT NULL COLLATE pg_catalog."C",
    country text NOT NULL COLLATE pg_catalog."C",
    network text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    error text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    cost_currency text NOT NULL COLLATE pg_catalog."C"
)
PARTITION BY LIST (level);
CREATE TABLE public.traffic_blocks (
    at timestamp with time zone NOT NULL,
    level smallint NOT NULL,
    span smallint NOT NULL,
    counts bytea NOT NULL
);
ALTER TABLE ONLY public.traffic_blocks ALTER COLUMN counts SET COMPRESSION lz4;
CREATE TABLE public.traffic_by_minute (
    at timestamp with time zone NOT NULL,
    messages bigint NOT NULL,
    delivered bigint NOT NULL,
    sent bigint NOT NULL,
    failed bigint NOT NULL,
    unknown bigint NOT NULL,
    unsent bigint NOT NULL,
    quick bigint NOT NULL,
    segments bigint NOT NULL,
    uncosted bigint NOT NULL,
    revenue bigint NOT NULL,
    cost bigint NOT NULL,
    account integer NOT NULL,
    class smallint NOT NULL,
    level smallint NOT NULL,
    span smallint NOT NULL,
    carrier text NOT NULL COLLATE pg_catalog."C",
    country text NOT NULL COLLATE pg_catalog."C",
    network text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    error text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    cost_currency text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='70');
CREATE TABLE public.traffic_by_quarter (
    at timestamp with time zone NOT NULL,
    messages bigint NOT NULL,
    delivered bigint NOT NULL,
    sent bigint NOT NULL,
    failed bigint NOT NULL,
    unknown bigint NOT NULL,
    unsent bigint NOT NULL,
    quick bigint NOT NULL,
    segments bigint NOT NULL,
    uncosted bigint NOT NULL,
    revenue bigint NOT NULL,
    cost bigint NOT NULL,
    account integer NOT NULL,
    class smallint NOT NULL,
    level smallint NOT NULL,
    span smallint NOT NULL,
    carrier text NOT NULL COLLATE pg_catalog."C",
    country text NOT NULL COLLATE pg_catalog."C",
    network text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    error text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    cost_currency text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='80');
CREATE TABLE public.traffic_changes (
    id bigint NOT NULL,
    at timestamp with time zone[] NOT NULL,
    account bigint[] NOT NULL,
    class bigint[] NOT NULL,
    carrier text[] NOT NULL,
    country text[] NOT NULL,
    network text[] NOT NULL,
    reason text[] NOT NULL,
    error text[] NOT NULL,
    cost_rate bigint[] NOT NULL,
    messages bigint[] NOT NULL,
    delivered bigint[] NOT NULL,
    sent bigint[] NOT NULL,
    failed bigint[] NOT NULL,
    unknown bigint[] NOT NULL,
    unsent bigint[] NOT NULL,
    quick bigint[] NOT NULL,
    segments bigint[] NOT NULL,
    uncosted bigint[] NOT NULL,
    revenue bigint[] NOT NULL,
    cost bigint[] NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', toast_tuple_target='8160');
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN at SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN account SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN class SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN carrier SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN country SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN network SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN reason SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN error SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN cost_rate SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN messages SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN delivered SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN sent SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN failed SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN unknown SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN unsent SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN quick SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN segments SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN uncosted SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN revenue SET COMPRESSION lz4;
ALTER TABLE ONLY public.traffic_changes ALTER COLUMN cost SET COMPRESSION lz4;
ALTER TABLE public.traffic_changes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.traffic_changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.traffic_frontier (
    rolled_until timestamp with time zone NOT NULL
);
CREATE TABLE public.traffic_rolled_up (
    at timestamp with time zone NOT NULL,
    messages bigint NOT NULL,
    delivered bigint NOT NULL,
    sent bigint NOT NULL,
    failed bigint NOT NULL,
    unknown bigint NOT NULL,
    unsent bigint NOT NULL,
    quick bigint NOT NULL,
    segments bigint NOT NULL,
    uncosted bigint NOT NULL,
    revenue bigint NOT NULL,
    cost bigint NOT NULL,
    account integer NOT NULL,
    class smallint NOT NULL,
    level smallint NOT NULL,
    span smallint NOT NULL,
    carrier text NOT NULL COLLATE pg_catalog."C",
    country text NOT NULL COLLATE pg_catalog."C",
    network text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    error text NOT NULL COLLATE pg_catalog."C",
    currency text NOT NULL COLLATE pg_catalog."C",
    cost_currency text NOT NULL COLLATE pg_catalog."C"
)
WITH (fillfactor='80');
CREATE TABLE public.waiting_notices (
    account_id integer NOT NULL,
    carrier text NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE TABLE public.webhooks (
    account_id integer NOT NULL,
    url text NOT NULL,
    secret text NOT NULL,
    old_secret text NOT NULL,
    old_until timestamp with time zone NOT NULL,
    timeout bigint NOT NULL,
    retry_delay bigint NOT NULL,
    attempts integer NOT NULL
);
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270101 FOR VALUES FROM ('2027-01-01 00:00:00+00') TO ('2027-01-02 00:00:00+00');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270102 FOR VALUES FROM ('2027-01-02 00:00:00+00') TO ('2027-01-03 00:00:00+00');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270103 FOR VALUES FROM ('2027-01-03 00:00:00+00') TO ('2027-01-04 00:00:00+00');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270104 FOR VALUES FROM ('2027-01-04 00:00:00+00') TO ('2027-01-05 00:00:00+00');
ALTER TABLE ONLY public.attempts ATTACH PARTITION public.attempts_20270105 FOR VALUES FROM ('2027-01-05 00:00:00+00') TO ('2027-01-06 00:00:00+00');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270101 FOR VALUES FROM ('132271570944000000') TO ('132633958809600000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270102 FOR VALUES FROM ('132633958809600000') TO ('132996346675200000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270103 FOR VALUES FROM ('132996346675200000') TO ('133358734540800000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270104 FOR VALUES FROM ('133358734540800000') TO ('133721122406400000');
ALTER TABLE ONLY public.messages ATTACH PARTITION public.messages_20270105 FOR VALUES FROM ('133721122406400000') TO ('134083510272000000');
ALTER TABLE ONLY public.receipts ATTACH PARTITION public.receipts_20270101 FOR VALUES FROM ('132271570944000000') TO ('132633958809600000');
ALTER TABLE ONLY public.receipts ATTACH PARTITION public.receipts_20270102 FOR VALUES FROM ('132633958809600000') TO ('132996346675200000');
ALTER TABLE ONLY public.receipts ATTACH PARTITION public.receipts_20270103 FOR VALUES FROM ('132996346675200000') TO ('133358734540800000');
ALTER TABLE ONLY public.receipts ATTACH PARTITION public.receipts_20270104 FOR VALUES FROM ('133358734540800000') TO ('133721122406400000');
ALTER TABLE ONLY public.receipts ATTACH PARTITION public.receipts_20270105 FOR VALUES FROM ('133721122406400000') TO ('134083510272000000');
ALTER TABLE ONLY public.traffic ATTACH PARTITION public.traffic_by_minute FOR VALUES IN ('1');
ALTER TABLE ONLY public.traffic ATTACH PARTITION public.traffic_by_quarter FOR VALUES IN ('2');
ALTER TABLE ONLY public.traffic ATTACH PARTITION public.traffic_rolled_up DEFAULT;
INSERT INTO public.account_keys VALUES
	('key_o6es4xdlybzz', 3, '\xa99db4563ed93fda667bfa1012ce8ac97811cb964dfdb5ba0fbda989e005d44d', '', '2027-01-02 07:39:23.421667+00', NULL, false);
INSERT INTO public.account_numbers VALUES
	('8100', 1);
INSERT INTO public.accounts OVERRIDING SYSTEM VALUE VALUES
	(1, 'shop', 'USD', 'prepaid', 'guest', '', 'Shop', '', false, true, 1, 10, NULL, 0, 0, '2027-01-02 07:39:23.105306+00', 0, '\xf945b78b58c84bc09fe062154948deec'),
	(2, 'bank', 'USD', 'postpaid', '', '', 'Bank', '', false, true, 1, 10, NULL, 0, 0, '2027-01-02 07:39:23.294583+00', 0, '\xcdc5b14551cd40c1845c1c4f1d23e1b2'),
	(3, 'idle', '', 'none', '', '', '', '', false, true, 1, 10, NULL, 0, 0, '2027-01-02 07:39:23.358306+00', 0, '\x3535d65cc87744e299a2fff3bcef3797');
INSERT INTO public.attempts_20270102 VALUES
	(132749571972403200, '2027-01-02 07:39:24.34057+00', '2027-01-02 07:39:24.340753+00', 6546567784781178305, 1, 1, 0, 'acme', 'accepted', '', '1798875562916', '6281200000001'),
	(132749571972403200, '2027-01-02 07:39:24.34057+00', '2027-01-02 07:39:24.340771+00', 6546566685269550094, 1, 2, 0, 'acme', 'accepted', '', '1798875562917', '6281200000001'),
	(132749571989180416, '2027-01-02 07:39:24.34311+00', '2027-01-02 07:39:24.343209+00', 6546561187711409039, 1, 1, 0, 'acme', 'accepted', '', '1798875562918', '6281200000002'),
	(132749572005957632, '2027-01-02 07:39:24.34311+00', '2027-01-02 07:39:24.343226+00', NULL, 1, 1, 0, 'acme', 'refused', 'ESME_RINVDSTADR', '', '6281200000005'),
	(132749572018540544, '2027-01-02 07:39:24.349157+00', '2027-01-02 07:39:24.349421+00', 6546567784781178305, 1, 1, 0, 'quiet', 'accepted', '', '1798875562916', '5511961234567'),
	(132749573079699456, '2027-01-02 07:39:24.601618+00', '2027-01-02 07:39:24.601864+00', 6543595804850691647, 1, 1, 0, 'acme', 'accepted', '', '1798875562921', '6281200000010'),
	(132749573079699457, '2027-01-02 07:39:24.601618+00', '2027-01-02 07:39:24.601883+00', 6543596904362319858, 1, 1, 0, 'acme', 'accepted', '', '1798875562922', '6281200000011'),
	(132749571997569024, '2027-01-02 07:39:24.34311+00', '2027-01-02 07:39:25.344247+00', NULL, 1, 1, 0, 'acme', 'in_doubt', '', '', '6281200000003'),
	(132749577525661697, '2027-01-02 07:39:25.656338+00', '2027-01-02 07:39:25.656493+00', 6543598003873948069, 1, 1, 0, 'acme', 'accepted', '', '1798875562923', '6281200000004');
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES
	(1, '2027-01-02 07:39:23.901036+00', 'root@host', 'fixture', 'pause', 'carrier held', ''),
	(2, '2027-01-02 07:39:24.304447+00', 'root@host', 'fixture', 'cancel backlog', 'all at held', '1 cancelled, 0 left alone'),
	(3, '2027-01-02 07:39:24.430513+00', 'root@host', '', 'campaign add', 'spring', '');
INSERT INTO public.backlog VALUES
	('quiet', 1, 132749553827840000, 0, 0),
	('acme', 2, 132749553827840000, 0, 0),
	('held', 1, 132749553827840000, 1, 1),
	('acme', 1, 132749553827840000, 0, 0);
INSERT INTO public.balances VALUES
	(3, 0, 0, 0, 0),
	(2, -80000, 0, 80000, 2),
	(1, 9800000, 150000, 200000, 3);
INSERT INTO public.campaign_chunks VALUES
	(1, 0, '\x1f8b08000000000004ff04c0210ac3401085e1bbfc7ac49b2984f05c7b8d521168444546041ab3ecddf3bd0727aea0f1526b962449a9e0c283de8e1df3ec66ce189cf811345e6acd92242933b8f0a0b763c7bcfedf1f737eee000000ffff6e446b8b5c000000', '{}');
INSERT INTO public.campaign_runs VALUES
	(1, 1, '2027-01-02 07:39:24.589694+00', '2027-01-02 07:39:24.791731+00', '{"read": 2, "sent": 0, "charged": "0.08", "pending": 0, "waiting": 0, "cancelled": 0, "delivered": 2, "submitted": 2}');
INSERT INTO public.campaigns OVERRIDING SYSTEM VALUE VALUES
	(1, 'spring', 2, 'finished', '', '{"class": "marketing", "language": "en", "template": "sale", "template_version": 1}', '{"rows": 2, "usable": 2}', '{"spent": "2027-01-02T07:39:24.589694Z", "taken": 2, "position": 1000, "taken_at": "2027-01-02T07:39:24.788822Z"}', NULL, '2027-01-02 07:39:24.414017+00');
INSERT INTO public.carrier_reports VALUES
	(1, 'acme', '2027-01-02 07:39:25.713722+00', '{"terms":{"name":"acme","enabled":true,"http":false,"countries":["ID"],"slots":1,"rate":0,"window":10},"binds":[{"carrier":"acme","slot":0,"sends":true,"receives":true,"state":"draining","healthy":false,"since":"2027-01-02T07:39:25.711246971Z","in_flight":0,"window":10,"response_time_ns":183544,"heartbeat_time_ns":0,"rate_limit":0,"flaps":0,"submitted":8,"accepted":6,"refused":1,"throttled":0,"in_doubt":1,"receipts":5,"inbound":1,"deferred":0,"per_second":6.998657412555262}]}'),
	(1, 'held', '2027-01-02 07:39:25.713722+00', '{"terms":{"name":"held","enabled":true,"http":false,"countries":["DE"],"slots":1,"rate":0,"window":10},"binds":[{"carrier":"held","slot":0,"sends":true,"receives":true,"state":"draining","healthy":false,"since":"2027-01-02T07:39:25.711250647Z","in_flight":0,"window":10,"response_time_ns":0,"heartbeat_time_ns":0,"rate_limit":0,"limited_by":"pause","flaps":0,"submitted":0,"accepted":0,"refused":0,"throttled":0,"in_doubt":0,"receipts":0,"inbound":0,"deferred":0,"per_second":0}]}'),
	(1, 'quiet', '2027-01-02 07:39:25.713722+00', '{"terms":{"name":"quiet","enabled":true,"http":false,"countries":["BR"],"slots":1,"rate":0,"window":10},"binds":[{"carrier":"quiet","slot":0,"sends":true,"receives":true,"state":"draining","healthy":false,"since":"2027-01-02T07:39:25.711254092Z","in_flight":0,"window":10,"response_time_ns":263653,"heartbeat_time_ns":0,"rate_limit":0,"flaps":0,"submitted":1,"accepted":1,"refused":0,"throttled":0,"in_doubt":0,"receipts":0,"inbound":0,"deferred":0,"per_second":0.9998082017936089}]}');
INSERT INTO public.commits VALUES
	(148276549310822998, 1, '2027-01-02 07:39:24.306983+00'),
	(6564070416599371119, 3, '2027-01-02 07:39:25.656592+00'),
	(6519587754301369472, 2, '2027-01-02 07:39:24.598282+00'),
	(2150382025651016407, 2, '2027-01-02 07:39:24.60193+00'),
	(6244789391415585001, 3, '2027-01-02 07:39:24.787874+00'),
	(3622179148324432554, 2, '2027-01-02 07:39:24.791211+00'),
	(1720604952838573143, 2, '2027-01-02 07:39:24.986081+00'),
	(8205913639775336254, 3, '2027-01-02 07:39:24.988514+00'),
	(2237851939795017142, 3, '2027-01-02 07:39:25.344399+00'),
	(5926275734144477237, 2, '2027-01-02 07:39:25.588462+00'),
	(1561437310285631473, 3, '2027-01-02 07:39:25.642993+00'),
	(5672122781937923904, 3, '2027-01-02 07:39:25.650116+00'),
	(380296117224553352, 3, '2027-01-02 07:39:25.654177+00');
INSERT INTO public.controls OVERRIDING SYSTEM VALUE VALUES
	(1, 'carrier', 'held', 0, '{"carrier":""}', '2027-01-02 07:39:23.901036+00', NULL, 'root@host', 'fixture');
INSERT INTO public.counters VALUES
	('2027-01-03 07:39:24.590402+00', '\x98ddca41ab71d6d9790b988f9b92b667', '\x000664115b05c5420000000000000001'),
	('2027-01-03 07:39:24.590402+00', '\xa3c0c6e6c2e1a89012b12f22e11539a6', '\x000664115b05c5420000000000000001'),
	('2027-01-04 00:00:00+00', '\x3aaba158fafdf9608e13cddce7d11077', '\x0006640af00b800000000000000000010006640af00b800000000000000000010006640af00b800000000000000000010006640af00b800000000000000000010006640af00b800000000000000000010006640af00b800000000000000000010006640af00b800000000000000000010006640af00b800000000000000000010006640af00b80000000000000000002');
INSERT INTO public.dead_letters OVERRIDING SYSTEM VALUE VALUES
	(1, '2027-01-02 07:39:24.358617+00', 'not_json', 'the body is not a JSON object: it breaks off, is malformed or is nested too deeply at byte 1', '', '', 'transactional', 'guest', '', NULL, '\x6e6f74204a534f4e', '', '', false, NULL, NULL, NULL, false),
	(2, '2027-01-02 07:39:25.588462+00', 'in_doubt', 'the carrier never answered the submit, so it may or may not have the message', 'shop', 'unknown', 'transactional', '', 'acme', 132749571997569024, '\x', '', '', false, NULL, NULL, NULL, false);
INSERT INTO public.doubts VALUES
	(132749571997569024, '2027-01-02 07:39:24.341388+00', 'acme');
INSERT INTO public.due OVERRIDING SYSTEM VALUE VALUES
	(8, '2027-01-03 07:39:00+00', 0, 1, 'deadline', 'transactional', '\x01d79f0820801000'),
	(11, '2027-01-03 07:39:00+00', 0, 1, 'deadline', 'transactional', '\x01d79f0849801000'),
	(13, '2027-01-03 07:39:00+00', 0, 1, 'deadline', 'transactional', '\x01d79f084a801000'),
	(15, '2027-01-03 07:39:00+00', 0, 1, 'deadline', 'transactional', '\x01d79f084b001000'),
	(17, '2027-01-03 07:39:00+00', 0, 1, 'deadline', 'transactional', '\x01d79f084b801000'),
	(19, '2027-01-03 07:39:00+00', 0, 1, 'deadline', 'transactional', '\x01d79f084c401000'),
	(22, '2027-01-02 07:39:54.4+00', 0, 1, 'deadline', 'transactional', '\x01d79f084c401000'),
	(30, '2027-01-03 07:39:00+00', 0, 2, 'deadline', 'marketing', '\x01d79f088b80100001d79f088b801001'),
	(31, '2027-01-02 07:39:25.6+00', 0, 2, 'deadline', 'marketing', '\x01d79f088b80100001d79f088b801001'),
	(35, '2027-01-03 07:39:00+00', 0, 1, 'deadline', 'transactional', '\x01d79f0992c01000'),
	(36, '2027-01-02 07:39:29.8+00', 0, 1, 'deadline', 'transactional', '\x01d79f0994801000'),
	(38, '2027-01-03 07:39:00+00', 0, 1, 'deadline', 'transactional', '\x01d79f0994801001'),
	(39, '2027-01-02 07:39:26.8+00', 0, 1, 'deadline', 'transactional', '\x01d79f0994801001');
INSERT INTO public.exchange_rates OVERRIDING SYSTEM VALUE VALUES
	(1, 'EUR', 'USD', 1.08, '2027-01-02 07:39:23.661541+00');
INSERT INTO public.goose_db_version VALUES
	(1, 0, true, '2027-01-02 07:39:22.945183'),
	(2, 1, true, '2027-01-02 07:39:22.949953'),
	(3, 2, true, '2027-01-02 07:39:22.956704'),
	(4, 3, true, '2027-01-02 07:39:22.96501'),
	(5, 4, true, '2027-01-02 07:39:22.986421'),
	(6, 5, true, '2027-01-02 07:39:22.991977'),
	(7, 6, true, '2027-01-02 07:39:23.004442'),
	(8, 7, true, '2027-01-02 07:39:23.01257'),
	(9, 8, true, '2027-01-02 07:39:23.020151'),
	(10, 9, true, '2027-01-02 07:39:23.025683'),
	(11, 10, true, '2027-01-02 07:39:23.036573'),
	(12, 11, true, '2027-01-02 07:39:23.041305'),
	(13, 12, true, '2027-01-02 07:39:23.051705'),
	(14, 13, true, '2027-01-02 07:39:23.053883'),
	(15, 14, true, '2027-01-02 07:39:23.055989');
INSERT INTO public.inbound VALUES
	(132749572064677888, '2027-01-02 07:39:24.347166+00', 1, 'acme', '+6281200000001', '8100', true, '\x5468616e6b20796f75', '\x5468616e6b20796f75', false, false, NULL);
INSERT INTO public.ledger OVERRIDING SYSTEM VALUE VALUES
	(1, 1, '2027-01-02 07:39:23.250325+00', 'credit', 10000000, 0, NULL, 0, 0),
	(2, 1, '2027-01-02 07:39:24.358378+00', 'charge', -100000, 1, NULL, 100000, 1),
	(3, 1, '2027-01-02 07:39:24.375965+00', 'charge', -100000, 2, NULL, 200000, 3),
	(4, 2, '2027-01-02 07:39:24.605506+00', 'charge', -80000, 2, NULL, 80000, 2);
INSERT INTO public.listed_numbers VALUES
	('optout', 1, '6281200000099', 'command', '2027-01-02 07:39:23.800517+00');
INSERT INTO public.messages_20270102 VALUES
	(132749571284537344, '2027-01-03 07:39:24.161191+00', 50000, NULL, 0, 0, '2027-01-02 07:39:24.30851+00', NULL, NULL, NULL, '2027-01-03 07:39:00+00', 1, 1, 0, 0, 2, 0, 0, 1, 1, 0, 0, 0, 'cancelled', '4915123456701', 'DE', '', 'Shop', 'held', 'priority; no carrier was up', '', 'cancelled', 'withdrawn', 'the message was cancelled before it was sent', '', '', '', '', '\x596f7572206f726465722068617320736869707065642e', ''),
	(132749571997569024, '2027-01-03 07:39:24.332194+00', 50000, NULL, 20000, 0, '2027-01-02 07:39:25.589624+00', NULL, '2027-01-02 07:39:24.341388+00', '2027-01-02 07:39:25.344247+00', NULL, 1, 1, 3, 12426, 3, 1, 1, 1, 1, 1, 0, 0, 'unknown', '6281200000003', 'ID', '510-10', 'Shop', 'acme', 'priority', '', 'unknown', 'in_doubt', 'the carrier never answered the submit, so it may or may not have the message', '', '', 'Q', '', '\x596f7572206f726465722068617320736869707065642e', ''),
	(132749572047900672, '2027-01-02 07:39:25.341526+00', 50000, NULL, 0, 0, '2027-01-02 07:39:25.589624+00', NULL, NULL, NULL, NULL, 1, 1, 0, 0, 2, 0, 0, 1, 1, 0, 0, 0, 'expired', '4915123456702', 'DE', '', 'Shop', 'held', 'priority; no carrier was up', '', 'expired', 'validity_passed', 'the validity passed before the message was sent', '', '', '', '', '\x596f7572206f726465722068617320736869707065642e', ''),
	(132749571972403200, '2027-01-03 07:39:24.32504+00', 50000, NULL, 20000, 100000, '2027-01-02 07:39:24.346636+00', NULL, '2027-01-02 07:39:24.336084+00', NULL, NULL, 1, 1, 3, 12424, 3, 1, 1, 1, 2, 2, 0, 0, 'delivered', '6281200000001', 'ID', '510-10', 'Shop', 'acme', 'priority', '', 'delivered', '', '', 'DELIVRD', '000', 'DD', '', '\x546572696d61206b6173696820f09f998220546572696d61206b6173696820f09f998220546572696d61206b6173696820f09f998220546572696d61206b6173696820f09f998220546572696d61206b6173696820f09f998220546572696d61206b6173696820f09f998220', ''),
	(132749571989180416, '2027-01-03 07:39:24.330548+00', 50000, NULL, 20000, 50000, '2027-01-02 07:39:24.365922+00', NULL, '2027-01-02 07:39:24.341388+00', '2027-01-02 07:39:24.343209+00', '2027-01-02 07:39:25.4+00', 1, 1, 3, 12425, 3, 1, 1, 1, 1, 1, 0, 0, 'undelivered', '6281200000002', 'ID', '510-10', 'Shop', 'acme', 'priority', '', 'undelivered', 'undeliverable', 'acme reported UNDELIV: the carrier could not deliver the message', 'UNDELIV', '001', 'F', '', '\x596f7572206f726465722068617320736869707065642e', ''),
	(132749572005957632, '2027-01-03 07:39:24.334307+00', 50000, NULL, 20000, 0, '2027-01-02 07:39:24.365922+00', NULL, '2027-01-02 07:39:24.341388+00', NULL, '2027-01-02 07:39:25.4+00', 1, 1, 3, 12427, 3, 1, 1, 1, 1, 1, 0, 0, 'rejected', '6281200000005', 'ID', '510-10', 'Shop', 'acme', 'priority', '', 'rejected', 'carrier_rejected', 'acme refused the submit with ESME_RINVDSTADR: the carrier refused the message', 'ESME_RINVDSTADR', '0x0000000B', 'R', '', '\x596f7572206f726465722068617320736869707065642e', ''),
	(132749572018540544, '2027-01-03 07:39:24.337222+00', 50000, NULL, 0, 50000, '2027-01-02 07:39:24.365922+00', NULL, '2027-01-02 07:39:24.345392+00', '2027-01-02 07:39:24.349421+00', '2027-01-02 07:39:54.4+00', 1, 1, 0, 12428, 3, 1, 1, 1, 1, 1, 0, 0, 'sent', '5511961234567', 'BR', '', 'Shop', 'quiet', 'priority', '', 'sent', '', '', '', '', 'a', '', '\x596f7572206f726465722068617320736869707065642e', ''),
	(132749573079699456, '2027-01-03 07:39:24.590346+00', 40000, 10000, 20000, 40000, '2027-01-02 07:39:24.603088+00', NULL, '2027-01-02 07:39:24.598737+00', NULL, NULL, 2, 2, 3, 12429, 3, 1, 1, 2, 1, 1, 0, 0, 'campaign:spring:1:2', '6281200000010', 'ID', '510-10', 'Bank', 'acme', 'priority', '', 'delivered', '', '', 'DELIVRD', '000', 'D', '{"campaign":"spring","run":1}', '\x48656c6c6f20416e6e2c207468652073616c65206973206f6e2e', ''),
	(132749573079699457, '2027-01-03 07:39:24.590346+00', 40000, 10000, 20000, 40000, '2027-01-02 07:39:24.603088+00', NULL, '2027-01-02 07:39:24.598737+00', NULL, NULL, 2, 2, 3, 12430, 3, 1, 1, 2, 1, 1, 0, 0, 'campaign:spring:1:3', '6281200000011', 'ID', '510-10', 'Bank', 'acme', 'priority', '', 'delivered', '', '', 'DELIVRD', '000', 'D', '{"campaign":"spring","run":1}', '\x48656c6c6f20427564692c207468652073616c65206973206f6e2e', ''),
	(132749577496301568, '2027-01-03 07:39:25.642892+00', 50000, NULL, 0, 0, '2027-01-02 07:39:25.643838+00', NULL, NULL, NULL, '2027-01-03 07:39:00+00', 1, 1, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 'queued', '4915123456703', 'DE', '', 'Shop', 'held', 'priority; no carrier was up', '', 'queued', '', '', '', '', '', '', '\x596f7572206f726465722068617320736869707065642e', ''),
	(132749577525661696, '2027-01-03 07:39:29.643191+00', 50000, NULL, 20000, 0, '2027-01-02 07:39:25.650561+00', '2027-01-02 07:39:29.643191+00', NULL, NULL, '2027-01-02 07:39:29.8+00', 1, 1, 3, 0, 1, 0, 0, 1, 1, 0, 0, 0, 'scheduled', '6281200000006', 'ID', '510-10', 'Shop', 'acme', 'priority', '', 'scheduled', '', '', '', '', '', '', '\x596f7572206f726465722068617320736869707065642e', '{"send_at":"2027-01-02T07:39:29.643191317Z"}'),
	(132749577525661697, '2027-01-03 07:39:25.649952+00', 50000, NULL, 20000, 0, '2027-01-02 07:39:25.654626+00', NULL, '2027-01-02 07:39:25.654626+00', '2027-01-02 07:39:25.656493+00', '2027-01-02 07:39:26.8+00', 1, 1, 3, 12431, 2, 1, 1, 1, 1, 1, 0, 0, 'submitted', '6281200000004', 'ID', '510-10', 'Shop', 'acme', 'priority', '', 'submitted', '', '', '', '', 'A', '', '\x596f7572206f726465722068617320736869707065642e', '');
INSERT INTO public.networks VALUES
	('62812', '510-10');
INSERT INTO public.networks_version VALUES
	(1);
INSERT INTO public.policies VALUES
	(1, 'daily_quota: 1000
');
INSERT INTO public.pulse VALUES
	('2027-01-02 07:39:25.712388+00');
INSERT INTO public.quality VALUES
	('acme', 'ID', '2027-01-02 07:39:20+00', 6, 1, 6, 0.001109054, 4, 4, 3, 1, 0, 0, '{3,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}'),
	('quiet', 'BR', '2027-01-02 07:39:20+00', 1, 0, 1, 0.000263653, 0, 0, 0, 0, 1, 0, '{0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}');
INSERT INTO public.quality_nodes VALUES
	(1, '2027-01-02 07:39:23.98553+00', '2027-01-02 07:39:23.985341+00');
INSERT INTO public.rate_sheets OVERRIDING SYSTEM VALUE VALUES
	(1, 'account', 'shop', 0),
	(2, 'account', 'bank', 0),
	(3, 'carrier', 'acme', 0);
INSERT INTO public.rates OVERRIDING SYSTEM VALUE VALUES
	(1, 1, '*', '2027-01-02 07:39:23.203797+00', false, 50000, 50000, 'USD', '2027-01-02 07:39:23.203198+00'),
	(2, 2, '*', '2027-01-02 07:39:23.564909+00', false, 40000, 10000, 'USD', '2027-01-02 07:39:23.564379+00'),
	(3, 3, 'ID', '2027-01-02 07:39:23.61983+00', false, 20000, 20000, 'EUR', '2027-01-02 07:39:23.619085+00');
INSERT INTO public.receipts_20270102 VALUES
	(132749572035317760, '2027-01-02 07:39:24.34076+00', 132749571972403200, 1, 'acme', 'applied', '\x000000b20000000500000000000000000001013632383132303030303030303100050053686f70000400000000000000006969643a31373938383735353632393136207375623a30303120646c7672643a303031207375626d697420646174653a3237303130323037333920646f6e6520646174653a3237303130323037333920737461743a44454c49565244206572723a30303020746578743a001e000e31373938383735353632393136000427000102'),
	(132749572035317761, '2027-01-02 07:39:24.340773+00', 132749571972403200, 2, 'acme', 'applied', '\x000000b20000000500000000000000000001013632383132303030303030303100050053686f70000400000000000000006969643a31373938383735353632393137207375623a30303120646c7672643a303031207375626d697420646174653a3237303130323037333920646f6e6520646174653a3237303130323037333920737461743a44454c49565244206572723a30303020746578743a001e000e31373938383735353632393137000427000102'),
	(132749572115009537, '2027-01-02 07:39:24.343213+00', 132749571989180416, 1, 'acme', 'applied', '\x000000b20000000500000000000000000001013632383132303030303030303200050053686f70000400000000000000006969643a31373938383735353632393138207375623a30303120646c7672643a303030207375626d697420646174653a3237303130323037333920646f6e6520646174653a3237303130323037333920737461743a554e44454c4956206572723a30303120746578743a001e000e31373938383735353632393138000427000105'),
	(132749573130031104, '2027-01-02 07:39:24.601874+00', 132749573079699456, 1, 'acme', 'applied', '\x000000b20000000500000000000000000001013632383132303030303030313000050042616e6b000400000000000000006969643a31373938383735353632393231207375623a30303120646c7672643a303031207375626d697420646174653a3237303130323037333920646f6e6520646174653a3237303130323037333920737461743a44454c49565244206572723a30303020746578743a001e000e31373938383735353632393231000427000102'),
	(132749573130031105, '2027-01-02 07:39:24.601884+00', 132749573079699457, 1, 'acme', 'applied', '\x000000b20000000500000000000000000001013632383132303030303030313100050042616e6b000400000000000000006969643a31373938383735353632393232207375623a30303120646c7672643a303031207375626d697420646174653a3237303130323037333920646f6e6520646174653a3237303130323037333920737461743a44454c49565244206572723a30303020746578743a001e000e31373938383735353632393232000427000102');
INSERT INTO public.requests VALUES
	(132749571284537344, -7448767271701068396, 1, 'cancelled'),
	(132749571972403200, -2949724379086448064, 1, 'delivered'),
	(132749571989180416, -5278550566982762396, 1, 'undelivered'),
	(132749571997569024, -1000058180939482599, 1, 'unknown'),
	(132749572005957632, -6220190243262544985, 1, 'rejected'),
	(132749572018540544, 945566475226510671, 1, 'sent'),
	(132749572047900672, 7607501407003130854, 1, 'expired'),
	(132749573079699456, -8680457994588807074, 2, 'campaign:spring:1:2'),
	(132749573079699457, -1922182461017485204, 2, 'campaign:spring:1:3'),
	(132749577496301568, -2992555360599496365, 1, 'queued'),
	(132749577525661696, -3744241744403676192, 1, 'scheduled'),
	(132749577525661697, 1524382325544515457, 1, 'submitted');
INSERT INTO public.revisions VALUES
	('accounts', 6),
	('tariffs', 5),
	('policy', 2),
	('templates', 1),
	('orders', 1);
INSERT INTO public.route_health VALUES
	('acme', 'ID', '2027-01-02 07:39:20+00', true, '{}'),
	('quiet', 'BR', '2027-01-02 07:39:20+00', true, '{}');
INSERT INTO public.templates OVERRIDING SYSTEM VALUE VALUES
	(1, 2, 'sale', 'en', 1, 'approved', 'Hello {{name}}, the sale is on.', '{"name":{"required":true,"max_length":160}}', '2027-01-02 07:39:23.844187+00');
INSERT INTO public.traffic_blocks VALUES
	('2027-01-02 00:00:00+00', 5, 1440, '\x010c0001310461636d65024944063531302d313003555344034555520468656c640244450571756965740242520132010102030400000506060100020100010400f0930980f10401010708000000050003000000000200000000000101090a0000000500010001000000000101d08603000b0b0203040000050602020000000002020080f104c0b802'),
	('2027-01-02 07:30:00+00', 5, 15, '\x010c0001310461636d65024944063531302d313003555344034555520468656c640244450571756965740242520132010102030400000506060100020100010400f0930980f10401010708000000050003000000000200000000000101090a0000000500010001000000000101d08603000b0b0203040000050602020000000002020080f104c0b802'),
	('2027-01-02 07:30:00+00', 6, 15, '\x01100001310461636d65024944063531302d31300d756e64656c6976657261626c650330303103555344034555520468656c640244450977697468647261776e08696e5f646f7562740f76616c69646974795f70617373656410636172726965725f72656a65637465640a30783030303030303042010102030405060708010000010000000100d08603a09c010101090a000b000700010000000001000000000001010203040c00070801000000010000000000000101090a000d000700010000000001000000000001010203040e0f07080100000100000000000000'),
	('2027-01-02 07:00:00+00', 3, 60, '\x01080001310461636d6503555344034555520468656c640571756965740132010102000000000304060100020100010400f0930980f1040101050000000003000300000000020000000000010106000000000300010001000000000101d086030007070200000000030402020000000002020080f104c0b802'),
	('2027-01-02 07:30:00+00', 3, 15, '\x01080001310461636d6503555344034555520468656c640571756965740132010102000000000304060100020100010400f0930980f1040101050000000003000300000000020000000000010106000000000300010001000000000101d086030007070200000000030402020000000002020080f104c0b802'),
	('2027-01-02 06:00:00+00', 4, 360, '\x010c0001310461636d65024944063531302d313003555344034555520468656c640244450571756965740242520132000102030400000506060100020100010400f0930980f10400010708000000050003000000000200000000000001090a0000000500010001000000000101d0860300000b0203040000050602020000000002020080f104c0b802'),
	('2027-01-02 06:00:00+00', 6, 360, '\x01100001310461636d65024944063531302d31300d756e64656c6976657261626c650330303103555344034555520468656c640244450977697468647261776e08696e5f646f7562740f76616c69646974795f70617373656410636172726965725f72656a65637465640a30783030303030303042010102030405060708010000010000000100d08603a09c010101090a000b000700010000000001000000000001010203040c00070801000000010000000000000101090a000d000700010000000001000000000001010203040e0f07080100000100000000000000'),
	('2027-01-02 00:00:00+00', 3, 1440, '\x01080001310461636d6503555344034555520468656c640571756965740132010102000000000304060100020100010400f0930980f1040101050000000003000300000000020000000000010106000000000300010001000000000101d086030007070200000000030402020000000002020080f104c0b802'),
	('2027-01-02 06:00:00+00', 3, 360, '\x01080001310461636d6503555344034555520468656c640571756965740132010102000000000304060100020100010400f0930980f1040101050000000003000300000000020000000000010106000000000300010001000000000101d086030007070200000000030402020000000002020080f104c0b802'),
	('2027-01-02 07:00:00+00', 4, 60, '\x010c0001310461636d65024944063531302d313003555344034555520468656c640244450571756965740242520132000102030400000506060100020100010400f0930980f10400010708000000050003000000000200000000000001090a0000000500010001000000000101d0860300000b0203040000050602020000000002020080f104c0b802'),
	('2027-01-02 07:30:00+00', 4, 15, '\x010c0001310461636d65024944063531302d313003555344034555520468656c640244450571756965740242520132000102030400000506060100020100010400f0930980f10400010708000000050003000000000200000000000001090a0000000500010001000000000101d0860300000b0203040000050602020000000002020080f104c0b802'),
	('2027-01-02 07:00:00+00', 5, 60, '\x010c0001310461636d65024944063531302d313003555344034555520468656c640244450571756965740242520132010102030400000506060100020100010400f0930980f10401010708000000050003000000000200000000000101090a0000000500010001000000000101d08603000b0b0203040000050602020000000002020080f104c0b802'),
	('2027-01-02 00:00:00+00', 6, 1440, '\x01100001310461636d65024944063531302d31300d756e64656c6976657261626c650330303103555344034555520468656c640244450977697468647261776e08696e5f646f7562740f76616c69646974795f70617373656410636172726965725f72656a65637465640a30783030303030303042010102030405060708010000010000000100d08603a09c010101090a000b000700010000000001000000000001010203040c00070801000000010000000000000101090a000d000700010000000001000000000001010203040e0f07080100000100000000000000'),
	('2027-01-02 07:00:00+00', 6, 60, '\x01100001310461636d65024944063531302d31300d756e64656c6976657261626c650330303103555344034555520468656c640244450977697468647261776e08696e5f646f7562740f76616c69646974795f70617373656410636172726965725f72656a65637465640a30783030303030303042010102030405060708010000010000000100d08603a09c010101090a000b000700010000000001000000000001010203040c00070801000000010000000000000101090a000d000700010000000001000000000001010203040e0f07080100000100000000000000'),
	('2027-01-02 00:00:00+00', 4, 1440, '\x010c0001310461636d65024944063531302d313003555344034555520468656c640244450571756965740242520132000102030400000506060100020100010400f0930980f10400010708000000050003000000000200000000000001090a0000000500010001000000000101d0860300000b0203040000050602020000000002020080f104c0b802'),
	('2027-01-02 06:00:00+00', 5, 360, '\x010c0001310461636d65024944063531302d313003555344034555520468656c640244450571756965740242520132010102030400000506060100020100010400f0930980f10401010708000000050003000000000200000000000101090a0000000500010001000000000101d08603000b0b0203040000050602020000000002020080f104c0b802');
INSERT INTO public.traffic_by_minute VALUES
	('2027-01-02 07:39:00+00', 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 1, 1, 1, 'held', '', '', 'withdrawn', '', 'USD', ''),
	('2027-01-02 07:39:00+00', 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 'acme', '', '', 'in_doubt', '', 'USD', 'EUR'),
	('2027-01-02 07:39:00+00', 1, 0, 0, 1, 0, 0, 0, 1, 0, 50000, 20000, 1, 1, 1, 1, 'acme', '', '', 'undeliverable', '001', 'USD', 'EUR'),
	('2027-01-02 07:39:00+00', 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 1, 1, 1, 'held', '', '', 'validity_passed', '', 'USD', ''),
	('2027-01-02 07:39:00+00', 3, 1, 0, 0, 0, 0, 1, 3, 0, 100000, 60000, 1, 1, 1, 1, 'acme', '', '', '', '', 'USD', 'EUR'),
	('2027-01-02 07:39:00+00', 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 'held', '', '', '', '', 'USD', ''),
	('2027-01-02 07:39:00+00', 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 'acme', '', '', 'carrier_rejected', '0x0000000B', 'USD', 'EUR'),
	('2027-01-02 07:39:00+00', 2, 2, 0, 0, 0, 0, 2, 2, 0, 80000, 40000, 2, 2, 1, 1, 'acme', '', '', '', '', 'USD', 'EUR'),
	('2027-01-02 07:39:00+00', 1, 0, 1, 0, 0, 0, 0, 1, 1, 50000, 0, 1, 1, 1, 1, 'quiet', '', '', '', '', 'USD', '');
INSERT INTO public.traffic_frontier VALUES
	('2027-01-02 07:00:00+00');
INSERT INTO public.webhooks VALUES
	(3, 'https://127.0.0.1/events', 'whsec_AAAA', '', '0001-01-01 00:00:00+00', 10000000000, 5000000000, 12);
SELECT pg_catalog.setval('public.accounts_id_seq', 3, true);
SELECT pg_catalog.setval('public.audit_log_id_seq', 3, true);
SELECT pg_catalog.setval('public.campaign_batches_id_seq', 1, true);
SELECT pg_catalog.setval('public.campaigns_id_seq', 1, true);
SELECT pg_catalog.setval('public.captures_id_seq', 1, false);
SELECT pg_catalog.setval('public.controls_id_seq', 1, true);
SELECT pg_catalog.setval('public.dead_letters_id_seq', 2, true);
SELECT pg_catalog.setval('public.due_id_seq', 39, true);
SELECT pg_catalog.setval('public.exchange_rates_id_seq', 1, true);
SELECT pg_catalog.setval('public.goose_db_version_id_seq', 15, true);
SELECT pg_catalog.setval('public.ledger_id_seq', 4, true);
SELECT pg_catalog.setval('public.node_ids', 1, true);
SELECT pg_catalog.setval('public.rate_sheets_id_seq', 3, true);
SELECT pg_catalog.setval('public.rates_id_seq', 3, true);
SELECT pg_catalog.setval('public.templates_id_seq', 1, true);
SELECT pg_catalog.setval('public.traffic_changes_id_seq', 16, true);
ALTER TABLE ONLY public.account_keys
    ADD CONSTRAINT account_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.account_keys
    ADD CONSTRAINT account_keys_secret_hash_key UNIQUE (secret_hash);
ALTER TABLE ONLY public.account_numbers
    ADD CONSTRAINT account_numbers_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_name_key UNIQUE (name);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.archived_charges
    ADD CONSTRAINT archived_charges_pkey PRIMARY KEY (account_id, day);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.backlog
    ADD CONSTRAINT backlog_pkey PRIMARY KEY (carrier, class, first_id);
ALTER TABLE ONLY public.balances
    ADD CONSTRAINT balances_pkey PRIMARY KEY (account_id);
ALTER TABLE ONLY public.campaign_batches
    ADD CONSTRAINT campaign_batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.campaign_chunks
    ADD CONSTRAINT campaign_chunks_pkey PRIMARY KEY (campaign_id, chunk);
ALTER TABLE ONLY public.campaign_runs
    ADD CONSTRAINT campaign_runs_pkey PRIMARY KEY (campaign_id, run);
ALTER TABLE ONLY public.campaigns
    ADD CONSTRAINT campaigns_name_key UNIQUE (name);
ALTER TABLE ONLY public.campaigns
    ADD CONSTRAINT campaigns_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.captured_pdus
    ADD CONSTRAINT captured_pdus_pkey PRIMARY KEY (capture_id, at, number);
ALTER TABLE ONLY public.captures
    ADD CONSTRAINT captures_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.carrier_reports
    ADD CONSTRAINT carrier_reports_pkey PRIMARY KEY (node, carrier);
ALTER TABLE ONLY public.commits
    ADD CONSTRAINT commits_pkey PRIMARY KEY (writer);
ALTER TABLE ONLY public.controls
    ADD CONSTRAINT controls_kind_name_key UNIQUE (kind, name);
ALTER TABLE ONLY public.controls
    ADD CONSTRAINT controls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.dead_letters
    ADD CONSTRAINT dead_letters_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.doubts
    ADD CONSTRAINT doubts_pkey PRIMARY KEY (carrier, claimed_at, message_id);
ALTER TABLE ONLY public.due
    ADD CONSTRAINT due_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.event_jams
    ADD CONSTRAINT event_jams_pkey PRIMARY KEY (account);
ALTER TABLE ONLY public.exchange_rates
    ADD CONSTRAINT exchange_rates_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.goose_db_version
    ADD CONSTRAINT goose_db_version_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.inbound_parts
    ADD CONSTRAINT inbound_parts_pkey PRIMARY KEY (carrier, sender, recipient, reference, total, number);
ALTER TABLE ONLY public.inbound
    ADD CONSTRAINT inbound_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.late_changes
    ADD CONSTRAINT late_changes_pkey PRIMARY KEY (taken_on, changed_on);
ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.listed_numbers
    ADD CONSTRAINT listed_numbers_pkey PRIMARY KEY (list, account_id, number);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages_20270101
    ADD CONSTRAINT messages_20270101_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages_20270102
    ADD CONSTRAINT messages_20270102_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages_20270103
    ADD CONSTRAINT messages_20270103_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages_20270104
    ADD CONSTRAINT messages_20270104_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.messages_20270105
    ADD CONSTRAINT messages_20270105_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.networks
    ADD CONSTRAINT networks_pkey PRIMARY KEY (prefix);
ALTER TABLE ONLY public.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.operator_tokens
    ADD CONSTRAINT operator_tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.operators
    ADD CONSTRAINT operators_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.outages
    ADD CONSTRAINT outages_pkey PRIMARY KEY (started_at);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_pkey PRIMARY KEY (account_id);
ALTER TABLE ONLY public.quality_nodes
    ADD CONSTRAINT quality_nodes_pkey PRIMARY KEY (node);
ALTER TABLE ONLY public.quality
    ADD CONSTRAINT quality_pkey PRIMARY KEY (carrier, country, slot);
ALTER TABLE ONLY public.rate_sheets
    ADD CONSTRAINT rate_sheets_kind_name_key UNIQUE (kind, name);
ALTER TABLE ONLY public.rate_sheets
    ADD CONSTRAINT rate_sheets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rates
    ADD CONSTRAINT rates_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rebinds
    ADD CONSTRAINT rebinds_pkey PRIMARY KEY (carrier, slot);
ALTER TABLE ONLY public.reload_answers
    ADD CONSTRAINT reload_answers_pkey PRIMARY KEY (node);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (request_id, account_id);
ALTER TABLE ONLY public.revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (topic);
ALTER TABLE ONLY public.route_health
    ADD CONSTRAINT route_health_pkey PRIMARY KEY (carrier, country);
ALTER TABLE ONLY public.spared_texts
    ADD CONSTRAINT spared_texts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sweeps
    ADD CONSTRAINT sweeps_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.templates
    ADD CONSTRAINT templates_account_id_name_language_version_key UNIQUE (account_id, name, language, version);
ALTER TABLE ONLY public.templates
    ADD CONSTRAINT templates_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.traffic_blocks
    ADD CONSTRAINT traffic_blocks_pkey PRIMARY KEY (level, span, at);
ALTER TABLE ONLY public.traffic
    ADD CONSTRAINT traffic_pkey PRIMARY KEY (level, span, at, account, class, carrier, country, network, reason, error, currency, cost_currency);
ALTER TABLE ONLY public.traffic_by_minute
    ADD CONSTRAINT traffic_by_minute_pkey PRIMARY KEY (level, span, at, account, class, carrier, country, network, reason, error, currency, cost_currency);
ALTER TABLE ONLY public.traffic_by_quarter
    ADD CONSTRAINT traffic_by_quarter_pkey PRIMARY KEY (level, span, at, account, class, carrier, country, network, reason, error, currency, cost_currency);
ALTER TABLE ONLY public.traffic_changes
    ADD CONSTRAINT traffic_changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.traffic_rolled_up
    ADD CONSTRAINT traffic_rolled_up_pkey PRIMARY KEY (level, span, at, account, class, carrier, country, network, reason, error, currency, cost_currency);
ALTER TABLE ONLY public.waiting_notices
    ADD CONSTRAINT waiting_notices_pkey PRIMARY KEY (account_id, carrier);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (account_id);
CREATE INDEX attempts_by_carrier_id ON ONLY public.attempts USING btree (match_key) WHERE (match_key IS NOT NULL);
CREATE INDEX attempts_20270101_match_key_idx ON public.attempts_20270101 USING btree (match_key) WHERE (match_key IS NOT NULL);
CREATE INDEX attempts_by_message ON ONLY public.attempts USING btree (message_id);
CREATE INDEX attempts_20270101_message_id_idx ON public.attempts_20270101 USING btree (message_id);
CREATE INDEX attempts_20270102_match_key_idx ON public.attempts_20270102 USING btree (match_key) WHERE (match_key IS NOT NULL);
CREATE INDEX attempts_20270102_message_id_idx ON public.attempts_20270102 USING btree (message_id);
CREATE INDEX attempts_20270103_match_key_idx ON public.attempts_20270103 USING btree (match_key) WHERE (match_key IS NOT NULL);
CREATE INDEX attempts_20270103_message_id_idx ON public.attempts_20270103 USING btree (message_id);
CREATE INDEX attempts_20270104_match_key_idx ON public.attempts_20270104 USING btree (match_key) WHERE (match_key IS NOT NULL);
CREATE INDEX attempts_20270104_message_id_idx ON public.attempts_20270104 USING btree (message_id);
CREATE INDEX attempts_20270105_match_key_idx ON public.attempts_20270105 USING btree (match_key) WHERE (match_key IS NOT NULL);
CREATE INDEX attempts_20270105_message_id_idx ON public.attempts_20270105 USING btree (message_id);
CREATE INDEX campaign_batches_by_campaign ON public.campaign_batches USING btree (campaign_id, look_at);
CREATE INDEX campaign_batches_by_time ON public.campaign_batches USING btree (look_at);
CREATE INDEX campaigns_by_state ON public.campaigns USING btree (state);
CREATE INDEX dead_letters_by_message ON public.dead_letters USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX dead_letters_by_time ON public.dead_letters USING btree (at);
CREATE INDEX dead_letters_to_erase ON public.dead_letters USING btree (at) WHERE (NOT erased);
CREATE INDEX dead_letters_without_class ON public.dead_letters USING btree (at) WHERE ((NOT erased) AND (due_kind = ''::text) AND (class <> ALL (ARRAY['otp'::text, 'transactional'::text, 'marketing'::text])));
CREATE INDEX due_later ON public.due USING btree (due_at) WHERE (node = 0);
CREATE INDEX due_now ON public.due USING btree (node, kind, key, id) WHERE (node <> 0);
CREATE INDEX inbound_by_owner ON public.inbound USING btree (COALESCE(account_id, 0), id);
CREATE INDEX ledger_by_time ON public.ledger USING btree (account_id, at);
CREATE UNIQUE INDEX ledger_credit_once ON public.ledger USING btree (account_id, reference) WHERE (kind = 'credit'::text);
CREATE INDEX ledger_other_than_charges ON public.ledger USING btree (account_id, at) WHERE (kind <> 'charge'::text);
CREATE UNIQUE INDEX ledger_reversal_once ON public.ledger USING btree (reference) WHERE (kind = 'reversal'::text);
CREATE INDEX messages_by_recipient ON ONLY public.messages USING btree (recipient, ((id + 0)));
CREATE INDEX messages_20270101_recipient_expr_idx ON public.messages_20270101 USING btree (recipient, ((id + 0)));
CREATE INDEX messages_20270102_recipient_expr_idx ON public.messages_20270102 USING btree (recipient, ((id + 0)));
CREATE INDEX messages_20270103_recipient_expr_idx ON public.messages_20270103 USING btree (recipient, ((id + 0)));
CREATE INDEX messages_20270104_recipient_expr_idx ON public.messages_20270104 USING btree (recipient, ((id + 0)));
CREATE INDEX messages_20270105_recipient_expr_idx ON public.messages_20270105 USING btree (recipient, ((id + 0)));
CREATE INDEX rates_by_sheet ON public.rates USING btree (sheet_id);
CREATE INDEX receipts_for_review ON ONLY public.receipts USING btree (carrier, id) WHERE (result = ANY (ARRAY['unmatched'::text, 'ambiguous'::text, 'unmapped'::text, 'contradicting'::text]));
CREATE INDEX receipts_20270101_carrier_id_idx ON public.receipts_20270101 USING btree (carrier, id) WHERE (result = ANY (ARRAY['unmatched'::text, 'ambiguous'::text, 'unmapped'::text, 'contradicting'::text]));
CREATE INDEX receipts_by_message ON ONLY public.receipts USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX receipts_20270101_message_id_idx ON public.receipts_20270101 USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX receipts_20270102_carrier_id_idx ON public.receipts_20270102 USING btree (carrier, id) WHERE (result = ANY (ARRAY['unmatched'::text, 'ambiguous'::text, 'unmapped'::text, 'contradicting'::text]));
CREATE INDEX receipts_20270102_message_id_idx ON public.receipts_20270102 USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX receipts_20270103_carrier_id_idx ON public.receipts_20270103 USING btree (carrier, id) WHERE (result = ANY (ARRAY['unmatched'::text, 'ambiguous'::text, 'unmapped'::text, 'contradicting'::text]));
CREATE INDEX receipts_20270103_message_id_idx ON public.receipts_20270103 USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX receipts_20270104_carrier_id_idx ON public.receipts_20270104 USING btree (carrier, id) WHERE (result = ANY (ARRAY['unmatched'::text, 'ambiguous'::text, 'unmapped'::text, 'contradicting'::text]));
CREATE INDEX receipts_20270104_message_id_idx ON public.receipts_20270104 USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX receipts_20270105_carrier_id_idx ON public.receipts_20270105 USING btree (carrier, id) WHERE (result = ANY (ARRAY['unmatched'::text, 'ambiguous'::text, 'unmapped'::text, 'contradicting'::text]));
CREATE INDEX receipts_20270105_message_id_idx ON public.receipts_20270105 USING btree (message_id) WHERE (message_id IS NOT NULL);
CREATE INDEX spared_texts_by_time ON public.spared_texts USING btree (look_at);
ALTER INDEX public.attempts_by_carrier_id ATTACH PARTITION public.attempts_20270101_match_key_idx;
ALTER INDEX public.attempts_by_message ATTACH PARTITION public.attempts_20270101_message_id_idx;
ALTER INDEX public.attempts_by_carrier_id ATTACH PARTITION public.attempts_20270102_match_key_idx;
ALTER INDEX public.attempts_by_message ATTACH PARTITION public.attempts_20270102_message_id_idx;
ALTER INDEX public.attempts_by_carrier_id ATTACH PARTITION public.attempts_20270103_match_key_idx;
ALTER INDEX public.attempts_by_message ATTACH PARTITION public.attempts_20270103_message_id_idx;
ALTER INDEX public.attempts_by_carrier_id ATTACH PARTITION public.attempts_20270104_match_key_idx;
ALTER INDEX public.attempts_by_message ATTACH PARTITION public.attempts_20270104_message_id_idx;
ALTER INDEX public.attempts_by_carrier_id ATTACH PARTITION public.attempts_20270105_match_key_idx;
ALTER INDEX public.attempts_by_message ATTACH PARTITION public.attempts_20270105_message_id_idx;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270101_pkey;
ALTER INDEX public.messages_by_recipient ATTACH PARTITION public.messages_20270101_recipient_expr_idx;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270102_pkey;
ALTER INDEX public.messages_by_recipient ATTACH PARTITION public.messages_20270102_recipient_expr_idx;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270103_pkey;
ALTER INDEX public.messages_by_recipient ATTACH PARTITION public.messages_20270103_recipient_expr_idx;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270104_pkey;
ALTER INDEX public.messages_by_recipient ATTACH PARTITION public.messages_20270104_recipient_expr_idx;
ALTER INDEX public.messages_pkey ATTACH PARTITION public.messages_20270105_pkey;
ALTER INDEX public.messages_by_recipient ATTACH PARTITION public.messages_20270105_recipient_expr_idx;
ALTER INDEX public.receipts_for_review ATTACH PARTITION public.receipts_20270101_carrier_id_idx;
ALTER INDEX public.receipts_by_message ATTACH PARTITION public.receipts_20270101_message_id_idx;
ALTER INDEX public.receipts_for_review ATTACH PARTITION public.receipts_20270102_carrier_id_idx;
ALTER INDEX public.receipts_by_message ATTACH PARTITION public.receipts_20270102_message_id_idx;
ALTER INDEX public.receipts_for_review ATTACH PARTITION public.receipts_20270103_carrier_id_idx;
ALTER INDEX public.receipts_by_message ATTACH PARTITION public.receipts_20270103_message_id_idx;
ALTER INDEX public.receipts_for_review ATTACH PARTITION public.receipts_20270104_carrier_id_idx;
ALTER INDEX public.receipts_by_message ATTACH PARTITION public.receipts_20270104_message_id_idx;
ALTER INDEX public.receipts_for_review ATTACH PARTITION public.receipts_20270105_carrier_id_idx;
ALTER INDEX public.receipts_by_message ATTACH PARTITION public.receipts_20270105_message_id_idx;
ALTER INDEX public.traffic_pkey ATTACH PARTITION public.traffic_by_minute_pkey;
ALTER INDEX public.traffic_pkey ATTACH PARTITION public.traffic_by_quarter_pkey;
ALTER INDEX public.traffic_pkey ATTACH PARTITION public.traffic_rolled_up_pkey;
ALTER TABLE ONLY public.account_keys
    ADD CONSTRAINT account_keys_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.account_numbers
    ADD CONSTRAINT account_numbers_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.balances
    ADD CONSTRAINT balances_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.campaign_chunks
    ADD CONSTRAINT campaign_chunks_campaign_id_fkey FOREIGN KEY (campaign_id) REFERENCES public.campaigns(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.campaign_runs
    ADD CONSTRAINT campaign_runs_campaign_id_fkey FOREIGN KEY (campaign_id) REFERENCES public.campaigns(id);
ALTER TABLE ONLY public.campaigns
    ADD CONSTRAINT campaigns_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.captured_pdus
    ADD CONSTRAINT captured_pdus_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES public.captures(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.operator_tokens
    ADD CONSTRAINT operator_tokens_name_fkey FOREIGN KEY (name) REFERENCES public.operators(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.rates
    ADD CONSTRAINT rates_sheet_id_fkey FOREIGN KEY (sheet_id) REFERENCES public.rate_sheets(id);
ALTER TABLE ONLY public.templates
    ADD CONSTRAINT templates_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.accounts(id);
