# CHURN_SEED and CHURN_ROUNDS try more.

load ../helpers/all

# bats test_tags=slow
@test "no eviction does harm, whatever changes during the drain" {
    capture python3 -B "$BATS_TEST_DIRNAME/churn.py" "${CHURN_SEED:-1}" "${CHURN_ROUNDS:-9}"
    assert_status 0
    assert_json '.evictions > .rounds and .drained > 0 and (.changes | length) == 9'
    echo "$output"
}
