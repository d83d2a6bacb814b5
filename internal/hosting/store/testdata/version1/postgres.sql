CREATE TABLE public.archives (
    tenant text NOT NULL,
    name text NOT NULL,
    archive bytea NOT NULL
);
CREATE TABLE public.audit (
    tenant text NOT NULL,
    stamp bigint NOT NULL,
    denied boolean NOT NULL,
    names text NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.packages (
    tenant text NOT NULL,
    name text NOT NULL,
    hash text NOT NULL,
    size bigint NOT NULL,
    granted text NOT NULL
);
CREATE TABLE public.schema_version (
    version bigint NOT NULL
);
CREATE TABLE public.secrets (
    tenant text NOT NULL,
    name text NOT NULL,
    sealed bytea NOT NULL
);
CREATE TABLE public.tenants (
    id text NOT NULL,
    name text NOT NULL,
    token_hash text NOT NULL,
    suspended boolean NOT NULL,
    concurrency bigint NOT NULL,
    rate bigint NOT NULL,
    cpu_per_minute bigint NOT NULL,
    storage bigint NOT NULL,
    config text NOT NULL,
    revision bigint NOT NULL
);
CREATE TABLE public.totals (
    tenant text NOT NULL,
    calls bigint NOT NULL,
    cpu bigint NOT NULL
);
INSERT INTO public.archives VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 'reader', '\x1f8b0800000000000003edd1c14a03311006e09c7d8aa1972a2de9c6260d542a78f0208a143c798cdb68b76c932549c5457c77d31e840aea6991d2ff3b64329940260c1fb1ce1599566a17b3ef71b7176a2ca4186ba9443ed75a2846aafbd618dbc46402110bdea7dfeefd553f507cb43695e3abd8e11bdb014fa4fc71fe42ebfdf90b715e484645873d7d39f2f9dbb7c68744a57731d143553fb5f5bcdebc548e66f44eceaced94fac19a850dfd21a5b6d9e6d19a502e73feeca66462eb4a3a3da3d92535c19736466edd2bbfbd7ea401f5c8b8455e077bb5f9ddd5cd3d7d5c9cfcf7f701000000000000000000000000000000000eda2703ece72300280000');
INSERT INTO public.archives VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 'denied', '\x1f8b0800000000000003edd1d16ac320140660affb1487deb48511e3a21332da6718ec099cb54d46a2215a68287bf7a6bd186cb0ed2a8cadff77733c2a78e4cf389b5c3ed24a5debe873bdae852a84148596aa18f7b5169a919a7e34c60e31999e88f521a4efeefd74fe4765bc35b5cf5ee3846f5c027e90f2cbfc85d21ff317e23e978cf209677a77e3f9bb6317fa4436f898e8b96e5e86e6a939ec6b4f6b3a9137ad2b69b175be76dbc51da5a1bbf4d199de5663bff3259938784bcb15ad37b473c956cb799552174bceddd1b45de3321b5a3e5fd1dbe3ecb7bf0b00000000000000000000000000000000f0af9c01db6d85de00280000');
INSERT INTO public.audit VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 1798356779414152638, false, '
reader
', '{"time":"2026-12-27T07:32:59.410160753Z","event":"grant","decision":"allowed","package":"reader","hash":"sha256:4d1c5071b13257b3fb6ae06e4019a02b7cffc12c6138baff741d3b77c8f0a0f5","grant":{"permissions":{"env":["KEY","PLAIN"]}}}');
INSERT INTO public.audit VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 1798356779500553878, false, '
reader
reader
', '{"time":"2026-12-27T07:32:59.49968406Z","event":"call","decision":"allowed","plugin":"reader","package":"reader","hash":"sha256:4d1c5071b13257b3fb6ae06e4019a02b7cffc12c6138baff741d3b77c8f0a0f5","bytes_in":1,"bytes_out":23,"cpu_ms":0.741508,"duration_ms":1.1716840000000002}');
INSERT INTO public.audit VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 1798356779531946065, true, '
denied
denied
', '{"time":"2026-12-27T07:32:59.53002094Z","event":"denial","decision":"denied","plugin":"denied","package":"denied","hash":"sha256:46360341705b911ea564dcbfec863153f62955224e9eaa4fb2920f464c5e435c","method":"GET","origin":"https://example.com","path":"/","reason":"it is not granted"}');
INSERT INTO public.audit VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 1798356779531966854, false, '
denied
denied
', '{"time":"2026-12-27T07:32:59.531047573Z","event":"call","decision":"allowed","plugin":"denied","package":"denied","hash":"sha256:46360341705b911ea564dcbfec863153f62955224e9eaa4fb2920f464c5e435c","error":"permission_denied","bytes_in":1,"cpu_ms":2.720068,"duration_ms":3.866891}');
INSERT INTO public.audit VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 1798356779561232308, false, '
reader
reader
', '{"time":"2026-12-27T07:32:59.56029853Z","event":"call","decision":"allowed","plugin":"reader","package":"reader","hash":"sha256:4d1c5071b13257b3fb6ae06e4019a02b7cffc12c6138baff741d3b77c8f0a0f5","bytes_in":1,"bytes_out":23,"cpu_ms":0.946672,"duration_ms":1.734518}');
INSERT INTO public.packages VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 'denied', 'sha256:46360341705b911ea564dcbfec863153f62955224e9eaa4fb2920f464c5e435c', 248, '{}');
INSERT INTO public.packages VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 'reader', 'sha256:4d1c5071b13257b3fb6ae06e4019a02b7cffc12c6138baff741d3b77c8f0a0f5', 256, '{"permissions":{"env":["KEY","PLAIN"]}}');
INSERT INTO public.schema_version VALUES (1);
INSERT INTO public.secrets VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 'KEY', '\x0190ddb035b38639fb10ed41727e3a22a5f2c910e55334434219a5602dcc984516fd7c619a');
INSERT INTO public.secrets VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', '(config)', '\x0106b037c4c364e6ccc8a8733ef1355d3eaffd2f0ab8121853b087ab2d50513c36c96c71de5e667ab2b72a2f6b8afc8f0473c5df29ed2c8a1f9df01f86db715d024da275');
INSERT INTO public.tenants VALUES ('2YY265MHRGMI7TVQPDYE5ZMZJ6', 'idle', '8b170d75262f47d60466f37060f179f3473520cb23d2a8827c315866adf83f58', true, 16, 100, 60000, 256, '{}', 1);
INSERT INTO public.tenants VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 'acme', '02cfc5f09a539b36c9dd0ae65c010b7fdbadf07edc0258fac412ec4be8227a1f', false, 16, 500, 60000, 64, '{"plugins":{"search":"reader"},"engines":[]}', 6);
INSERT INTO public.totals VALUES ('2YY265MHRGMI7TVQPDYE5ZMZJ6', 0, 0);
INSERT INTO public.totals VALUES ('WHZRHVDRZTT3LAADB4L32UI6R2', 3, 1799978);
ALTER TABLE ONLY public.archives
    ADD CONSTRAINT archives_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.packages
    ADD CONSTRAINT packages_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.schema_version
    ADD CONSTRAINT schema_version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_name_key UNIQUE (name);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (tenant);
CREATE INDEX audit_by_time ON public.audit USING btree (tenant, stamp);
ALTER TABLE ONLY public.archives
    ADD CONSTRAINT archives_tenant_name_fkey FOREIGN KEY (tenant, name) REFERENCES public.packages(tenant, name) ON DELETE CASCADE;
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.totals(tenant) ON DELETE CASCADE;
ALTER TABLE ONLY public.packages
    ADD CONSTRAINT packages_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.totals
    ADD CONSTRAINT totals_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
