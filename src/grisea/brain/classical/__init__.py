"""The classical methods on a head: find its brain, cluster its intensities, name the clusters."""
