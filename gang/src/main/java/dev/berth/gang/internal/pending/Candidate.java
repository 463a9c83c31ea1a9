package dev.berth.gang.internal.pending;

import dev.berth.gang.internal.job.Job;

/**
 * A job that is worth trying.
 *
 * @param backfillOnly true if it is tried for its run time alone, in which it differs from the
 *     others of its bucket
 */
public record Candidate(Bucket bucket, Job job, boolean backfillOnly) {}
