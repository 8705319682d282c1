CREATE OR REPLACE FUNCTION memory_private.llm() RETURNS text LANGUAGE sql
RETURN coalesce(memory_private.setting('llm'), memory_private.refuse(
    NULL::text, '55000', 'no language model is configured',
    'An admin can call memory.set_llm(provider, model).'
));

CREATE OR REPLACE FUNCTION memory.generate(prompt text) RETURNS text
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN memory_private.py_generate(
    memory_private.llm(), memory_private.checked_text('prompt', prompt)
);

COMMENT ON FUNCTION memory.generate IS
'Sends a prompt to the language model that set_llm chose, and returns its answer.';

CREATE OR REPLACE FUNCTION memory.set_llm(provider text, model text, options jsonb DEFAULT NULL)
RETURNS void LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN memory_private.store_setting('llm', memory_private.py_checked_llm((
    memory_private.checked_options(options, '{base_url,key_env,timeout,max_tokens}')
    || jsonb_build_object(
        'provider', memory_private.checked_choice('provider', provider, '{anthropic,openai}'),
        'model', memory_private.checked_name('model', model)
    )
)::text));

COMMENT ON FUNCTION memory.set_llm IS
'Chooses the model behind generate() and the llm consolidator. provider is anthropic, or openai for
any compatible endpoint; options may hold base_url, key_env, timeout and max_tokens. The key itself
comes from the server''s environment.';

CREATE OR REPLACE FUNCTION memory.set_consolidator(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spec jsonb;
BEGIN
    IF name !~ ':' OR name IS NULL THEN
        spec := jsonb_build_object('kind', memory_private.checked_choice(
            'consolidator', name, '{builtin,llm,module:function}'));
        PERFORM memory_private.llm() WHERE spec ->> 'kind' = 'llm';
    ELSIF (SELECT r.rolsuper FROM pg_roles AS r WHERE r.rolname = memory_private.caller()) THEN
        PERFORM memory_private.py_check_function(memory_private.checked_name('name', name));
        spec := jsonb_build_object('kind', 'python', 'function', name);
    ELSE
        RAISE insufficient_privilege USING
            MESSAGE = 'only a superuser may name Python code as the consolidator';
    END IF;
    PERFORM memory_private.store_setting('consolidator', spec::text);
END
$$;

COMMENT ON FUNCTION memory.set_consolidator IS
'Chooses what extracts facts from now on: builtin, llm, or (superusers only) a Python
module:function that the server can import.';
