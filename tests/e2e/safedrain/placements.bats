# PLACEMENT_SEED and PLACEMENT_ROUNDS try more.

load ../helpers/all

# bats test_tags=slow
@test "the forecast never refuses what the scheduler places" {
    capture python3 -B "$BATS_TEST_DIRNAME/placements.py" "${PLACEMENT_SEED:-1}" "${PLACEMENT_ROUNDS:-16}"
    assert_status 0
    assert_json '.refused > 0 and .placed > 0'
    echo "$output"
}
