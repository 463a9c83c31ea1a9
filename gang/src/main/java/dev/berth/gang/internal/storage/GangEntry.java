package dev.berth.gang.internal.storage;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.JobProgress;
import dev.berth.gang.internal.job.LifecycleState;
import dev.berth.gang.internal.job.MoveHistory;
import dev.berth.gang.internal.job.Origin;
import dev.berth.gang.internal.job.Service;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * What is stored of a gang as a whole. Its size does not grow with the members, but for the nodes
 * of its moves.
 *
 * @param terms without members
 * @param members how many member entries belong to it
 */
record GangEntry(Gang terms, int members, JobProgress progress, LifecycleState lifecycle) {
  static Fields write(Job job) {
    Fields fields =
        new Fields()
            .put("name", job.name())
            .put("members", job.size() + job.lifecycle().finished().size());
    writeTerms(job.spec(), fields);
    writeProgress(job.progress(), fields);
    writeLifecycle(job.lifecycle().state(), fields);
    return fields;
  }

  static GangEntry read(Fields fields) {
    return new GangEntry(
        readTerms(fields),
        fields.number("members", 0),
        readProgress(fields),
        readLifecycle(fields));
  }

  private static void writeTerms(Gang gang, Fields fields) {
    gang.minMember().ifPresent(minimum -> fields.put("minMember", minimum));
    gang.maxRequeues().ifPresent(limit -> fields.put("maxRequeues", limit));
    // Without members, a priority of 0 may be waiting to be taken from the first of them.
    fields
        .put("priority", gang.members().isEmpty() && gang.priority() == 0 ? null : gang.priority())
        .putMap("roleMinimums", gang.roleMinimums())
        .put("queue", gang.queue(), "")
        .put("user", gang.user(), "")
        .put("tenant", gang.tenant().orElse(null))
        .put("pinnedCell", gang.pinnedCell().orElse(null))
        .put("cardType", gang.cardType().orElse(null))
        .put("anyChain", gang.anyChain(), false)
        .put("within", gang.within().orElse(null))
        .put("near", gang.near().orElse(null))
        .put("exclusive", gang.exclusive().orElse(null))
        .putAll("allowedNode", gang.allowedNodes())
        .put("runtime", gang.runtime().orElse(null))
        .put("preempts", gang.preempts(), true)
        .put("lazyPreemption", gang.lazyPreemption(), false)
        .put("movable", gang.movable(), false)
        .put("maxRetries", gang.maxRetries(), 0)
        .put("statedAge", gang.submittedAt().orElse(null));
  }

  private static Gang readTerms(Fields fields) {
    Gang.Builder gang =
        Gang.builder(fields.text("name"))
            .queue(fields.optional("queue").orElse(""))
            .user(fields.optional("user").orElse(""))
            .anyChain(fields.flag("anyChain", false))
            .preempts(fields.flag("preempts", true))
            .lazyPreemption(fields.flag("lazyPreemption", false))
            .movable(fields.flag("movable", false))
            .maxRetries(fields.number("maxRetries", 0));
    fields.optional("minMember").map(Integer::valueOf).ifPresent(gang::minMember);
    fields.optional("maxRequeues").map(Integer::valueOf).ifPresent(gang::maxRequeues);
    fields.optional("priority").map(Integer::valueOf).ifPresent(gang::priority);
    fields
        .map("roleMinimums")
        .forEach((role, count) -> gang.roleMinimum(role, Integer.parseInt(count)));
    fields.optional("tenant").ifPresent(gang::tenant);
    fields.optional("pinnedCell").ifPresent(gang::pinnedCell);
    fields.optional("cardType").ifPresent(gang::cardType);
    fields.optional("within").ifPresent(gang::within);
    fields.optional("near").ifPresent(gang::near);
    fields.optional("exclusive").ifPresent(gang::exclusive);
    Optional.of(fields.all("allowedNode"))
        .filter(nodes -> !nodes.isEmpty())
        .ifPresent(gang::allowedNodes);
    fields.optional("runtime").map(Duration::parse).ifPresent(gang::runtime);
    fields.optional("statedAge").map(Instant::parse).ifPresent(gang::submittedAt);
    return gang.build();
  }

  private static void writeProgress(JobProgress progress, Fields fields) {
    fields
        .put("sequence", progress.sequence())
        .put("submittedAt", progress.submittedAt())
        .put("waitingSince", progress.waitingSince(), progress.submittedAt())
        .put("startedAt", progress.startedAt())
        .put("checkpointedAt", progress.checkpointedAt())
        .putMap("succeeded", progress.succeeded())
        .put("impliedMinimum", progress.impliedMinimum(), 0)
        .put("demoted", progress.demoted(), false)
        .put("backfilled", progress.backfilled(), false);
    Service service = progress.service();
    fields
        .put("service", service.cardSeconds(), 0.0)
        .put("serviceRate", service.rate(), 0L)
        .put("serviceSince", service.since(), Instant.EPOCH)
        .put("savedTime", service.saved(), Duration.ZERO)
        .putAll("reclaimedFrom", new TreeSet<>(progress.lenders()));
  }

  private static JobProgress readProgress(Fields fields) {
    Instant submittedAt = Instant.parse(fields.text("submittedAt"));
    return new JobProgress(
        fields.wide("sequence"),
        submittedAt,
        requireNonNullElse(fields.time("waitingSince"), submittedAt),
        fields.time("startedAt"),
        fields.time("checkpointedAt"),
        new TreeMap<>(Maps.transformValues(fields.map("succeeded"), Integer::valueOf)),
        fields.number("impliedMinimum", 0),
        fields.flag("demoted", false),
        fields.flag("backfilled", false),
        new Service(
            fields.amount("service"),
            fields.optional("serviceRate").map(Long::valueOf).orElse(0L),
            requireNonNullElse(fields.time("serviceSince"), Instant.EPOCH),
            fields.optional("savedTime").map(Duration::parse).orElse(Duration.ZERO)),
        new TreeSet<>(fields.all("reclaimedFrom")));
  }

  private static void writeLifecycle(LifecycleState state, Fields fields) {
    Reason ending = state.ending();
    fields
        .put("origin", state.origin(), Origin.CREATED)
        .put("queueImplied", state.queueImplied(), false)
        .put("suspended", state.suspended(), false)
        .put(
            "ending",
            ending == null
                ? null
                : new Fields()
                    .put("code", ending.code())
                    .put("subject", ending.subject())
                    .put("message", ending.message()))
        .put("endedAt", state.endedAt())
        .put("announced", state.announced(), false)
        .put("requeues", state.requeues(), 0)
        .put("stillStarting", state.stillStarting(), false)
        .put("clearedRoom", state.clearedRoom(), false)
        .put("wastedClearings", state.wastedClearings(), 0)
        .put("timeouts", state.timeouts(), 0)
        .put("backoffUntil", state.backoffUntil())
        .put("moves", state.moves().count(), 0)
        .putAll("movedOff", state.moves().left())
        .putMap("movingTo", state.moves().destination());
  }

  private static LifecycleState readLifecycle(Fields fields) {
    return LifecycleState.of(
            fields.optional("origin").map(Origin::valueOf).orElse(Origin.CREATED),
            fields.flag("queueImplied", false))
        .withSuspended(fields.flag("suspended", false))
        .withEnding(
            fields
                .group("ending")
                .map(
                    why ->
                        Reason.of(
                            ReasonCode.valueOf(why.text("code")),
                            why.text("subject"),
                            why.text("message")))
                .orElse(null))
        .withEndedAt(fields.time("endedAt"))
        .withAnnounced(fields.flag("announced", false))
        .withRequeues(fields.number("requeues", 0))
        .withStillStarting(fields.flag("stillStarting", false))
        .withClearedRoom(fields.flag("clearedRoom", false))
        .withWastedClearings(fields.number("wastedClearings", 0))
        .withTimeouts(fields.number("timeouts", 0))
        .withBackoffUntil(fields.time("backoffUntil"))
        .withMoves(
            new MoveHistory(
                fields.number("moves", 0),
                new TreeSet<>(fields.all("movedOff")),
                new TreeMap<>(fields.map("movingTo"))));
  }
}
