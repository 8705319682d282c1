-- The predicates that ship with the extension. Any other predicate is many-valued.
--
-- A new value of a single-valued predicate retracts the old one, so a predicate is single-valued
-- only where two values cannot both hold. For the same reason none of them has a bare verb as its
-- name or alias: the built-in consolidator files "I drive my son to school" under `drives`.
CREATE OR REPLACE FUNCTION memory_private.builtin_predicates()
RETURNS TABLE (name text, single_valued boolean, aliases text[], description text)
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT * FROM (
        VALUES
        ('name', true, '{is_named,is_called,has_name,named}'::text[], 'What the subject is called'),
        ('nickname', false, '{goes_by,has_nickname}', 'Another name that the subject answers to'),
        ('age', true, '{has_age,is_aged,aged}', 'Age, as it was when said'),
        ('birthday', true, '{has_birthday,born_on,date_of_birth,birth_date}', 'Day of birth'),
        ('born_in', false, '{was_born_in,birthplace,place_of_birth}', 'Place or year of birth'),
        (
            'comes_from', false, '{is_from,grew_up_in,hometown}',
            'Where the subject comes from or grew up'
        ),
        ('pronouns', true, '{has_pronouns,uses_pronouns}', 'The pronouns that the subject uses'),
        ('height', true, '{has_height}', 'Body height'),
        ('weight', true, '{has_weight}', 'Body weight'),
        (
            'lives_in', true,
            '{resides_in,based_in,is_based_in,moved_to,relocated_to,lives_in_city,current_city,
            lives_in_region,lives_in_state,lives_in_province,lives_in_country,
            country_of_residence}',
            'The town, state or country of the main home; not a trip or a kind of dwelling'
        ),
        ('lives_in_area', false, '{}', 'A neighbourhood or informal area that the main home is in'),
        (
            'home', false, '{dwelling,housing}',
            'What or where the home is, other than its town: a flat, by the sea'
        ),
        ('lives_with', false, '{shares_home_with}', 'Who shares the home'),
        (
            'address', true, '{has_address,home_address,street_address}',
            'Street address of the main home'
        ),
        ('timezone', true, '{time_zone,has_timezone}', 'The time zone that the subject lives in'),
        ('email', true, '{email_address,has_email}', 'Main email address'),
        ('phone_number', true, '{has_phone_number,mobile_number}', 'Main phone number'),
        (
            'works_at',
            true,
            '{works_for,employed_by,employed_at,is_employed_by,employer,has_employer}',
            'The main employer, by name'
        ),
        ('workplace', true, '{}', 'The main employer, by what it is: a bank, a startup'),
        ('works_under', false, '{reports_to}', 'A person whom the subject works for'),
        (
            'also_works_at', false, '{freelances_for}',
            'An employer beside the main one'
        ),
        ('works_part_time_at', false, '{}', 'A part-time employer, which may be the only one'),
        (
            'works_as', false, '{occupation,has_occupation,profession,job,job_title,has_job}',
            'A job title or trade'
        ),
        ('works_on', false, '{is_working_on,working_on}', 'A current project'),
        (
            'studies_at', true, '{attends_school,enrolled_at,enrolled_in_school,student_at}',
            'The current school or university'
        ),
        (
            'studies', false, '{is_studying,learns,is_learning,majors_in}',
            'A subject or skill being learned'
        ),
        (
            'marital_status', true, '{relationship_status}',
            'Single, engaged, married, divorced or widowed'
        ),
        (
            'partner', true,
            '{spouse,married_to,is_married_to,engaged_to,is_dating,has_partner,has_spouse}',
            'Who the spouse or partner is'
        ),
        (
            'diet', true, '{has_diet,follows_diet}',
            'Vegan, vegetarian, pescatarian or omnivore; not an allergy'
        ),
        (
            'allergic_to',
            false,
            '{is_allergic_to,allergy,has_allergy,has_allergy_to}',
            'An allergen'
        ),
        ('is', false, '{is_a,is_an,identifies_as}', 'A lasting trait or role'),
        (
            'has', false, '{have,owns,own,possesses,has_pet}',
            'A possession, pet, relative or condition'
        ),
        ('drives_car', true, '{main_car,current_car}', 'The main car'),
        (
            'uses', false, '{use,is_using,runs_on,relies_on,switched_to,migrated_to}',
            'A tool, product or service in use'
        ),
        ('speaks', false, '{speak,speaks_language,is_fluent_in,fluent_in}', 'A language'),
        ('plays', false, '{play}', 'A sport, game or instrument'),
        ('does', false, '{habit,has_habit,routine}', 'A habit or regular activity'),
        (
            'likes', false,
            '{like,loves,love,enjoys,enjoy,is_fan_of,interested_in,is_interested_in,hobby,
            has_hobby}',
            'A taste, interest or hobby; a dislike is this predicate, negated'
        ),
        ('prefers', false, '{prefer,preference}', 'What the subject would rather have'),
        ('wants', false, '{want,goal,has_goal}', 'A lasting goal'),
        ('current_*', true, '{}', 'The one that the subject has of a kind, as in current_database'),
        ('favourite_*', true, '{}', 'The one favourite of a kind, as in favourite_editor')
    ) AS stock;
END;
