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
CREATE TABLE public.catalog (
    name text NOT NULL,
    hash text NOT NULL,
    offered boolean NOT NULL,
    size bigint NOT NULL,
    created bigint NOT NULL,
    upload text NOT NULL,
    summary text NOT NULL,
    declared text NOT NULL
);
CREATE TABLE public.export_cursor (
    seq bigint NOT NULL,
    holder text NOT NULL,
    held_until bigint NOT NULL
);
CREATE TABLE public.hourly_usage (
    tenant text NOT NULL,
    hour bigint NOT NULL,
    plugin text NOT NULL,
    calls bigint NOT NULL,
    errors bigint NOT NULL,
    denials bigint NOT NULL,
    cpu bigint NOT NULL,
    bytes_in bigint NOT NULL,
    bytes_out bigint NOT NULL
);
CREATE TABLE public.install_counts (
    name text NOT NULL,
    hash text NOT NULL,
    tenants bigint NOT NULL
);
CREATE TABLE public.journal_head (
    seq bigint NOT NULL,
    probed bigint NOT NULL
);
CREATE TABLE public.ledgers (
    tenant text NOT NULL,
    name text NOT NULL,
    removed boolean NOT NULL,
    calls bigint NOT NULL,
    cpu bigint NOT NULL,
    records bigint NOT NULL
);
CREATE TABLE public.minted (
    tenant text NOT NULL,
    name text NOT NULL,
    sealed bytea,
    holder text NOT NULL,
    leased_until bigint NOT NULL,
    renewed bigint NOT NULL
);
CREATE TABLE public.packages (
    tenant text NOT NULL,
    name text NOT NULL,
    hash text NOT NULL,
    size bigint NOT NULL,
    granted text NOT NULL,
    version bigint DEFAULT 1 NOT NULL,
    created bigint DEFAULT 0 NOT NULL,
    upload text DEFAULT ''::text NOT NULL,
    from_catalog boolean DEFAULT false NOT NULL,
    summary text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.record_names (
    tenant text NOT NULL,
    name text NOT NULL,
    seq bigint NOT NULL,
    is_denial boolean NOT NULL,
    is_change boolean NOT NULL
);
CREATE TABLE public.records (
    seq bigint NOT NULL,
    tenant text NOT NULL,
    stamp bigint NOT NULL,
    is_denial boolean NOT NULL,
    is_change boolean NOT NULL,
    by_operator boolean NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.reviews (
    id text NOT NULL,
    tenant text NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    hash text NOT NULL,
    size bigint NOT NULL,
    created bigint NOT NULL,
    upload text NOT NULL,
    summary text NOT NULL,
    proposal text NOT NULL
);
CREATE TABLE public.schema_version (
    version bigint NOT NULL
);
CREATE TABLE public.secrets (
    tenant text NOT NULL,
    name text NOT NULL,
    sealed bytea NOT NULL
);
CREATE TABLE public.stored_values (
    tenant text NOT NULL,
    package text NOT NULL,
    name bytea NOT NULL,
    size bigint NOT NULL,
    expires bigint NOT NULL,
    value bytea NOT NULL
);
CREATE TABLE public.stores (
    tenant text NOT NULL,
    package text NOT NULL,
    seal text NOT NULL,
    size bigint NOT NULL,
    entries bigint NOT NULL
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
    revision bigint NOT NULL,
    policy text DEFAULT '{}'::text NOT NULL
);
CREATE TABLE public.token_uses (
    token text NOT NULL,
    stamp bigint NOT NULL
);
CREATE TABLE public.tokens (
    id text NOT NULL,
    tenant text NOT NULL,
    hash text NOT NULL,
    label text NOT NULL,
    scopes text NOT NULL,
    created bigint NOT NULL,
    expires bigint NOT NULL
);
CREATE TABLE public.totals (
    tenant text NOT NULL,
    calls bigint NOT NULL,
    cpu bigint NOT NULL
);
CREATE TABLE public.upgrade (
    ends bigint NOT NULL
);
CREATE TABLE public.upload_parts (
    upload text NOT NULL,
    part bigint NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE public.uploads (
    id text NOT NULL,
    tenant text NOT NULL,
    parts bigint NOT NULL,
    discard_at bigint
);
CREATE TABLE public.versions (
    tenant text NOT NULL,
    name text NOT NULL,
    version bigint NOT NULL,
    hash text NOT NULL,
    size bigint NOT NULL,
    granted text NOT NULL,
    created bigint NOT NULL,
    upload text NOT NULL,
    summary text NOT NULL,
    undone boolean DEFAULT false NOT NULL
);
INSERT INTO public.export_cursor VALUES (0, '', 0);
INSERT INTO public.hourly_usage VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798524000, '', 0, 0, 0, 83082, 0, 0);
INSERT INTO public.hourly_usage VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798524000, 'denied', 1, 1, 1, 3236, 1, 0);
INSERT INTO public.hourly_usage VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798524000, 'reader', 2, 0, 0, 1256, 2, 46);
INSERT INTO public.hourly_usage VALUES ('', 1798524000, '', 3, 1, 1, 87574, 3, 46);
INSERT INTO public.journal_head VALUES (15, 1798525262051531642);
INSERT INTO public.ledgers VALUES ('', '', false, 0, 0, 0);
INSERT INTO public.ledgers VALUES ('SQ62ER2T6MWH3N62LBLY5UYHKT', 'idle', false, 0, 0, 0);
INSERT INTO public.ledgers VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'acme', false, 3, 87574, 9);
INSERT INTO public.packages VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'denied', 'sha256:46360341705b911ea564dcbfec863153f62955224e9eaa4fb2920f464c5e435c', 247, '{"permissions":{}}', 1, 1798525262631832507, 'ovxk5ndruy5hffw4', false, '[{"name":"denied","type":"search"}]');
INSERT INTO public.packages VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'reader', 'sha256:4d1c5071b13257b3fb6ae06e4019a02b7cffc12c6138baff741d3b77c8f0a0f5', 256, '{"permissions":{"env":["KEY","PLAIN"]},"plugins":[{"name":"reader","type":"search"}]}', 1, 1798525262396388250, 'jvg5vihb33hkm3bj', false, '[{"name":"reader","type":"search"}]');
INSERT INTO public.record_names VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'reader', 7, false, true);
INSERT INTO public.record_names VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'denied', 8, false, true);
INSERT INTO public.record_names VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'reader', 11, false, true);
INSERT INTO public.record_names VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'reader', 12, false, false);
INSERT INTO public.record_names VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'denied', 13, true, false);
INSERT INTO public.record_names VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'denied', 14, false, false);
INSERT INTO public.record_names VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'reader', 15, false, false);
INSERT INTO public.records VALUES (1, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525261436031941, false, true, true, '{"time":"2026-12-29T06:21:01.436031941Z","event":"change","decision":"allowed","request_id":"4F6XXEA74SCS255ALSXTKLZOXL","action":"tenant.create","actor":"operator:cli"}');
INSERT INTO public.records VALUES (2, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525261447650508, false, true, true, '{"time":"2026-12-29T06:21:01.447650508Z","event":"change","decision":"allowed","request_id":"4F6XXEA74SCS255ALSXTKLZOXL","action":"token.create","actor":"operator:cli","target":"mfdh36aj763cmcim","detail":"{\"id\":\"mfdh36aj763cmcim\",\"scopes\":[\"call\",\"manage\",\"audit\"],\"created_at\":\"2026-12-29T06:21:01.433964779Z\"}"}');
INSERT INTO public.records VALUES (3, 'SQ62ER2T6MWH3N62LBLY5UYHKT', 1798525261562862110, false, true, true, '{"time":"2026-12-29T06:21:01.56286211Z","event":"change","decision":"allowed","request_id":"G5D47LD2GSDHY7C3R7Y7MC2X55","action":"tenant.create","actor":"operator:cli"}');
INSERT INTO public.records VALUES (4, 'SQ62ER2T6MWH3N62LBLY5UYHKT', 1798525261564336962, false, true, true, '{"time":"2026-12-29T06:21:01.564336962Z","event":"change","decision":"allowed","request_id":"G5D47LD2GSDHY7C3R7Y7MC2X55","action":"token.create","actor":"operator:cli","target":"ctncfz5ed2z7546y","detail":"{\"id\":\"ctncfz5ed2z7546y\",\"scopes\":[\"call\",\"manage\",\"audit\"],\"created_at\":\"2026-12-29T06:21:01.532854807Z\"}"}');
INSERT INTO public.records VALUES (5, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525261659590470, false, true, true, '{"time":"2026-12-29T06:21:01.65959047Z","event":"change","decision":"allowed","request_id":"PHDT5H7K4P4FNXOATDFNLC73XA","action":"tenant.limits","actor":"operator:cli","detail":"{\"concurrency\":16,\"rate\":500,\"cpu_ms_per_minute\":60000,\"storage_mib\":64}"}');
INSERT INTO public.records VALUES (6, 'SQ62ER2T6MWH3N62LBLY5UYHKT', 1798525261776957017, false, true, true, '{"time":"2026-12-29T06:21:01.776957017Z","event":"change","decision":"allowed","request_id":"6RGGWWKZ5YS7O6DYLPZSKFRPKJ","action":"tenant.suspend","actor":"operator:cli"}');
INSERT INTO public.records VALUES (7, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525262405175306, false, true, false, '{"time":"2026-12-29T06:21:02.405175306Z","event":"change","decision":"allowed","request_id":"OOPQBRXIEKIUSOSAR3IGVCKULV","action":"package.upload","actor":"token:mfdh36aj763cmcim","detail":"version 1","package":"reader","hash":"sha256:4d1c5071b13257b3fb6ae06e4019a02b7cffc12c6138baff741d3b77c8f0a0f5"}');
INSERT INTO public.records VALUES (8, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525262634607905, false, true, false, '{"time":"2026-12-29T06:21:02.634607905Z","event":"change","decision":"allowed","request_id":"OPTBCCCJXPPMNDYCB4IUHN2N3G","action":"package.upload","actor":"token:mfdh36aj763cmcim","detail":"version 1","package":"denied","hash":"sha256:46360341705b911ea564dcbfec863153f62955224e9eaa4fb2920f464c5e435c"}');
INSERT INTO public.records VALUES (9, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525262678404781, false, true, false, '{"time":"2026-12-29T06:21:02.678404781Z","event":"change","decision":"allowed","request_id":"22U44IYWBMRBCPIF4ZEEM3OCHL","action":"secret.set","actor":"token:mfdh36aj763cmcim","secret":"KEY"}');
INSERT INTO public.records VALUES (10, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525262725717812, false, true, false, '{"time":"2026-12-29T06:21:02.725717812Z","event":"change","decision":"allowed","request_id":"RYT5QQ757TY5KVNRT2O6CVPPJO","action":"config.set","actor":"token:mfdh36aj763cmcim","detail":"{\"plugins\":{\"search\":\"reader\"},\"variables\":[{\"name\":\"PLAIN\"}],\"engines\":[]}"}');
INSERT INTO public.records VALUES (11, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525262994785475, false, true, false, '{"time":"2026-12-29T06:21:02.994785475Z","event":"grant","decision":"allowed","request_id":"ZCPXD2DTMX3G5NPZLIW56RKOGE","actor":"token:mfdh36aj763cmcim","package":"reader","hash":"sha256:4d1c5071b13257b3fb6ae06e4019a02b7cffc12c6138baff741d3b77c8f0a0f5","grant":{"permissions":{"env":["KEY","PLAIN"]},"plugins":[{"name":"reader","type":"search"}]}}');
INSERT INTO public.records VALUES (12, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525263038637935, false, false, false, '{"time":"2026-12-29T06:21:03.038637935Z","event":"call","decision":"allowed","request_id":"MXWZFXE3UL2YOQS3JQKIZNFVHD","plugin":"reader","package":"reader","hash":"sha256:4d1c5071b13257b3fb6ae06e4019a02b7cffc12c6138baff741d3b77c8f0a0f5","bytes_in":1,"bytes_out":23,"cpu_ms":0.663624,"duration_ms":1.601329}');
INSERT INTO public.records VALUES (13, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525263083504385, true, false, false, '{"time":"2026-12-29T06:21:03.083504385Z","event":"denial","decision":"denied","request_id":"AAYKILYSQ7Z6XAVYEUL4DCGBPT","plugin":"denied","package":"denied","hash":"sha256:46360341705b911ea564dcbfec863153f62955224e9eaa4fb2920f464c5e435c","method":"GET","origin":"https://example.com","path":"/","reason":"it is not granted"}');
INSERT INTO public.records VALUES (14, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525263085744650, false, false, false, '{"time":"2026-12-29T06:21:03.08574465Z","event":"call","decision":"allowed","request_id":"AAYKILYSQ7Z6XAVYEUL4DCGBPT","plugin":"denied","package":"denied","hash":"sha256:46360341705b911ea564dcbfec863153f62955224e9eaa4fb2920f464c5e435c","error":"permission_denied","bytes_in":1,"cpu_ms":3.1368519999999998,"duration_ms":7.006531}');
INSERT INTO public.records VALUES (15, '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1798525263137044617, false, false, false, '{"time":"2026-12-29T06:21:03.137044617Z","event":"call","decision":"allowed","request_id":"UATWLZYIJR32SHG3AW3WSMMV5U","plugin":"reader","package":"reader","hash":"sha256:4d1c5071b13257b3fb6ae06e4019a02b7cffc12c6138baff741d3b77c8f0a0f5","bytes_in":1,"bytes_out":23,"cpu_ms":0.493466,"duration_ms":1.531919}');
INSERT INTO public.schema_version VALUES (1);
INSERT INTO public.schema_version VALUES (2);
INSERT INTO public.secrets VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'KEY', '\x01feaa2f67570c4950ddbd532d25a0ff8a89fc70b5cbf7ffcec533a41809eb0eaba9b0ab82');
INSERT INTO public.secrets VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', '(config)', '\x01bb53d65dcf9755fd63171aff8f3116c51467510fb173ee3ce992b2e0ff068ad9f84870ab93d8df3850b46dd26fcfb413d19e90c83eab5e219382d09353db517cef3f3d');
INSERT INTO public.tenants VALUES ('SQ62ER2T6MWH3N62LBLY5UYHKT', 'idle', '28b54ef7798095bdba392557696b3b1bbdeeace275286c727f0dd455bf6aaef0', true, 16, 100, 60000, 256, '{}', 1, '{}');
INSERT INTO public.tenants VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'acme', 'b7420de616cef606f776cdd4d40fdea98faad2dafffd0eca680c9644d2be3ec7', false, 16, 500, 60000, 64, '{"plugins":{"search":"reader"},"engines":[]}', 6, '{}');
INSERT INTO public.token_uses VALUES ('mfdh36aj763cmcim', 1798525262418527329);
INSERT INTO public.tokens VALUES ('mfdh36aj763cmcim', '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 'b7420de616cef606f776cdd4d40fdea98faad2dafffd0eca680c9644d2be3ec7', '', '["call","manage","audit"]', 1798525261433964779, 0);
INSERT INTO public.tokens VALUES ('ctncfz5ed2z7546y', 'SQ62ER2T6MWH3N62LBLY5UYHKT', '28b54ef7798095bdba392557696b3b1bbdeeace275286c727f0dd455bf6aaef0', '', '["call","manage","audit"]', 1798525261532854807, 0);
INSERT INTO public.totals VALUES ('5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 0, 0);
INSERT INTO public.totals VALUES ('SQ62ER2T6MWH3N62LBLY5UYHKT', 0, 0);
INSERT INTO public.upload_parts VALUES ('jvg5vihb33hkm3bj', 0, '\x1f8b0800000000000003edd1414bc3301407f09cfd147fbc4c99748d360d4c2678f0208a0c3c798c5dd44a979424138bf8dded761026a8a722c3ffef90979717c80b2f9b88c1e53dadd426f6bec6cd5eaa1359942a57b2eccfb5965a400ddf9a10ab984c0044f03efd74efb7fa8eca264b53bbec390ef8c67ac065517c3b7fa9f5f6fca53cce4b817cc09e3efdf3f9dbd7d68784cabb98705b37f75d336f568fb5c30c6f706669a718056b16368c8e90ba769d476b42f5d4e70f6e0a133b57e1e010b333b4c15736c6ccba97eceae20e63ecc3b845bf8eb76af3ebf3cb1bbc9feefdf5f7898888888888888888888888888888888876da070f753b7600280000');
INSERT INTO public.upload_parts VALUES ('ovxk5ndruy5hffw4', 0, '\x1f8b0800000000000003edd1d16ac2301406e05cef290edea8309a666b1aa8e8330cf604598c6b479b942682457cf7552f0407d3ab3274ff77737292404ef813ce46970e9494a73af8594f6b215f4596cb548a7cd8574a284672fcd118db86a83b22d6791fafddbb757ea712dee8ca255f61c4378e01e759f66bfe42aacbfc8578493346e988339dfdf3fcedaef55d24e35d88f45ed51f7dfd566f3f2b474bda93d38d2d68bab6aeb2ebe933c5be3df6c1eace9443bf7105e9d03b43b3392d57b4b1d194b34919631b0aceed4e376d6d13e31b3e99d361f1f4d7df05000000000000000000000000000000007828dfb19386f200280000');
INSERT INTO public.uploads VALUES ('jvg5vihb33hkm3bj', '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1, NULL);
INSERT INTO public.uploads VALUES ('ovxk5ndruy5hffw4', '5KZTOSYXN7WM5ZUE6Z4HVCUHU2', 1, NULL);
ALTER TABLE ONLY public.archives
    ADD CONSTRAINT archives_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.catalog
    ADD CONSTRAINT catalog_pkey PRIMARY KEY (name, hash);
ALTER TABLE ONLY public.hourly_usage
    ADD CONSTRAINT hourly_usage_pkey PRIMARY KEY (tenant, hour, plugin);
ALTER TABLE ONLY public.install_counts
    ADD CONSTRAINT install_counts_pkey PRIMARY KEY (name, hash);
ALTER TABLE ONLY public.ledgers
    ADD CONSTRAINT ledgers_pkey PRIMARY KEY (tenant);
ALTER TABLE ONLY public.minted
    ADD CONSTRAINT minted_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.packages
    ADD CONSTRAINT packages_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.record_names
    ADD CONSTRAINT record_names_pkey PRIMARY KEY (tenant, name, seq);
ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_tenant_name_kind_key UNIQUE (tenant, name, kind);
ALTER TABLE ONLY public.schema_version
    ADD CONSTRAINT schema_version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.stored_values
    ADD CONSTRAINT stored_values_pkey PRIMARY KEY (tenant, package, name);
ALTER TABLE ONLY public.stores
    ADD CONSTRAINT stores_pkey PRIMARY KEY (tenant, package);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_name_key UNIQUE (name);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_token_hash_key UNIQUE (token_hash);
ALTER TABLE ONLY public.token_uses
    ADD CONSTRAINT token_uses_pkey PRIMARY KEY (token);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (tenant);
ALTER TABLE ONLY public.upload_parts
    ADD CONSTRAINT upload_parts_pkey PRIMARY KEY (upload, part);
ALTER TABLE ONLY public.uploads
    ADD CONSTRAINT uploads_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.versions
    ADD CONSTRAINT versions_pkey PRIMARY KEY (tenant, name, version);
CREATE INDEX audit_by_time ON public.audit USING btree (tenant, stamp);
CREATE UNIQUE INDEX catalog_offers ON public.catalog USING btree (name) WHERE offered;
CREATE INDEX changes ON public.records USING btree (seq) WHERE is_change;
CREATE INDEX changes_by_name ON public.record_names USING btree (tenant, name, seq) WHERE is_change;
CREATE INDEX changes_by_tenant ON public.records USING btree (tenant, seq) WHERE is_change;
CREATE INDEX denials ON public.records USING btree (seq) WHERE is_denial;
CREATE INDEX denials_by_name ON public.record_names USING btree (tenant, name, seq) WHERE is_denial;
CREATE INDEX denials_by_tenant ON public.records USING btree (tenant, seq) WHERE is_denial;
CREATE INDEX ledgers_by_name ON public.ledgers USING btree (name);
CREATE INDEX packages_from_catalog ON public.packages USING btree (name, hash, tenant) WHERE from_catalog;
CREATE INDEX records_by_tenant ON public.records USING btree (tenant, seq);
CREATE INDEX records_of_operator ON public.records USING btree (stamp) WHERE by_operator;
CREATE INDEX stored_values_by_expiry ON public.stored_values USING btree (tenant, package, expires) WHERE (expires > 0);
CREATE INDEX tokens_by_tenant ON public.tokens USING btree (tenant);
CREATE INDEX uploads_by_tenant ON public.uploads USING btree (tenant);
CREATE INDEX uploads_to_discard ON public.uploads USING btree (discard_at) WHERE (discard_at IS NOT NULL);
CREATE INDEX usage_by_hour ON public.hourly_usage USING btree (hour, tenant, plugin);
ALTER TABLE ONLY public.archives
    ADD CONSTRAINT archives_tenant_name_fkey FOREIGN KEY (tenant, name) REFERENCES public.packages(tenant, name) ON DELETE CASCADE;
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.totals(tenant) ON DELETE CASCADE;
ALTER TABLE ONLY public.minted
    ADD CONSTRAINT minted_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.packages
    ADD CONSTRAINT packages_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.reviews
    ADD CONSTRAINT reviews_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.stored_values
    ADD CONSTRAINT stored_values_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.stores
    ADD CONSTRAINT stores_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.totals
    ADD CONSTRAINT totals_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.upload_parts
    ADD CONSTRAINT upload_parts_upload_fkey FOREIGN KEY (upload) REFERENCES public.uploads(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.versions
    ADD CONSTRAINT versions_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(id) ON DELETE CASCADE;
