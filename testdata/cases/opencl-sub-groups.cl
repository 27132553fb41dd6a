// Shuffles, ballots and arithmetic among the active lanes, in a block of 38: a whole warp and a partial one.
// Each element counts the work-items that got the closed-form answer.
// launch: grid=1 block=38
// flags: -cl-std=CL2.0
// expect: out = [38, 38, 38, 38, 38, 38, 38, 38, 38, 38, 38, 38, 38, 38, 38, 19, 19, 19, 19, 19, 19, 19]

#define COUNT(holds) atomic_add(out++, holds)

kernel void k(global int *out) {
  int t = get_local_id(0), lane = t % 32, first = t - lane, size = t < 32 ? 32 : 6;
  uint all = t < 32 ? ~0u : 63;
  COUNT(sub_group_shuffle((long)t << 40, size - 1 - lane) == (long)(first + size - 1 - lane) << 40);
  COUNT(sub_group_shuffle_xor(t + 0.5, 1) == (t ^ 1) + 0.5);
  COUNT(sub_group_shuffle_up((char)-t, 2) == 2 - t || lane < 2);
  COUNT(sub_group_shuffle_down((float)t, 3) == t + 3 || lane + 3 >= size);
  COUNT(sub_group_rotate(t, -1) == first + (lane + 31) % 32 || t == 32);
  COUNT(sub_group_clustered_rotate(t, 3, 2) == (t ^ 1));
  COUNT(sub_group_broadcast((short3)(t, 0, -t), 5).z == -first - 5);
  uint4 odd = sub_group_ballot(t % 2);
  COUNT(odd.x == (0xaaaaaaaa & all) && odd.y == 0 && sub_group_ballot_bit_count(odd) == size / 2);
  COUNT(!!sub_group_inverse_ballot(odd) == t % 2 && sub_group_ballot_bit_extract(odd, 3));
  COUNT(sub_group_ballot_exclusive_scan(odd) == lane / 2 && sub_group_ballot_inclusive_scan(odd) == (lane + 1) / 2);
  COUNT(sub_group_ballot_find_lsb(odd) == 1 && sub_group_ballot_find_msb((uint4)~0u) == size - 1);
  COUNT(get_sub_group_ge_mask().x == (all & ~0u << lane) && get_sub_group_lt_mask().x == (1u << lane) - 1);
  COUNT(sub_group_clustered_reduce_add(t, 2) == (t | 1) * 2 - 1);
  COUNT(sub_group_scan_exclusive_min((uchar)(99 - t)) == (lane ? 100 - t : 255));
  COUNT(sub_group_non_uniform_reduce_logical_xor(lane < 3 ? 4 : 0) != 0);
  if (t % 2) {
    COUNT(!!sub_group_elect() == (lane == 1));
    COUNT(sub_group_broadcast_first(t) == first + 1 && sub_group_ballot(1).x == odd.x);
    COUNT(sub_group_non_uniform_all(t % 2) && !sub_group_non_uniform_any(t % 2 == 0));
    COUNT(sub_group_non_uniform_all_equal(t % 2) && !sub_group_non_uniform_all_equal((float)t));
    COUNT(sub_group_non_uniform_reduce_add(lane) == size * size / 4);
    COUNT(sub_group_non_uniform_scan_inclusive_mul(2ul) == 2ul << lane / 2);
    COUNT(sub_group_non_uniform_scan_exclusive_or(1u << lane) == (odd.x & (1u << lane) - 1));
  }
}
