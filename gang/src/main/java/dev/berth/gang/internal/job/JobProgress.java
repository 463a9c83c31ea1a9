package dev.berth.gang.internal.job;

import java.time.Instant;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The part of a job's state, beside its terms and lifecycle, that outlives a restart. */
public record JobProgress(
    long sequence,
    Instant submittedAt,
    Instant waitingSince,
    @Nullable Instant startedAt,
    @Nullable Instant checkpointedAt,
    Map<String, Integer> succeeded,
    int impliedMinimum,
    boolean demoted,
    boolean backfilled,
    Service service,
    Set<String> lenders) {}
