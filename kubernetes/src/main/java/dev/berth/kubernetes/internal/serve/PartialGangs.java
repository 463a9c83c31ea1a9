package dev.berth.kubernetes.internal.serve;

import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.PlacementRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Evicts a gang that stays partly bound. Binding many pods is never atomic, and the bound part
 * would hold its cards for nothing.
 */
final class PartialGangs {
  private static final Duration RETRY = Duration.ofMinutes(1);

  private final Books books;
  private final Plans plans;
  private final Evictions evictions;
  private final Set<Crew> toLookAt = new LinkedHashSet<>();

  PartialGangs(Books books, Plans plans, Evictions evictions) {
    this.books = books;
    this.plans = plans;
    this.evictions = evictions;
  }

  void look(Crew crew) {
    toLookAt.add(crew);
  }

  void lookAtDue() {
    List<Crew> crews = List.copyOf(toLookAt);
    toLookAt.clear();
    crews.forEach(this::judge);
  }

  /**
   * After a restart, a gang that is short of members counts as partly bound only if one that it
   * started with still waits. Otherwise it may have run for days and then lost some.
   */
  void recover(Crew crew) {
    Optional<Instant> started =
        crew.members.stream()
            .filter(Tracked::staysBound)
            .flatMap(pod -> pod.translated.record().flatMap(PlacementRecord::startedAt).stream())
            .max(Comparator.naturalOrder());
    crew.complete =
        started.isEmpty()
            || crew.members.stream()
                .noneMatch(pod -> pod.waits() && !pod.createdAt().isAfter(started.get()));
    look(crew);
  }

  private void judge(Crew crew) {
    if (crew.members.stream().noneMatch(Tracked::staysBound)) {
      crew.complete = false;
      crew.partialSince = null;
    } else if (crew.complete || hasMinimum(crew)) {
      crew.complete = true;
      crew.partialSince = null;
    } else if (crew.partialSince == null && crew.members.stream().anyMatch(Tracked::boundByUs)) {
      beginDeadline(crew);
    }
  }

  private void beginDeadline(Crew crew) {
    Instant since = books.now();
    crew.partialSince = since;
    books.after(books.settings.gangTimeout(), () -> evictIfStillPartial(crew, since));
  }

  private static boolean hasMinimum(Crew crew) {
    Gang terms = crew.terms;
    if (terms == null) {
      return true;
    }
    List<String> roles =
        crew.members.stream()
            .filter(pod -> pod.staysBound() || pod.succeeded())
            .map(pod -> pod.translated.member().role())
            .toList();
    return terms.minMember().stream().allMatch(minimum -> roles.size() >= minimum)
        && (terms.minMember().isPresent() || crew.members.stream().noneMatch(Tracked::waits))
        && terms.roleMinimums().entrySet().stream()
            .allMatch(role -> Collections.frequency(roles, role.getKey()) >= role.getValue());
  }

  private void evictIfStillPartial(Crew crew, Instant since) {
    judge(crew);
    if (!since.equals(crew.partialSince)) {
      return;
    }
    // The dispatcher also counts members that succeeded and have been deleted since.
    GangStatus status = books.dispatcher.status(crew.name).orElse(null);
    if (status == null
        || (status.state() == GangStatus.State.RUNNING
            && crew.members.stream().allMatch(pod -> books.plan(pod).isEmpty()))) {
      crew.complete = true;
      crew.partialSince = null;
      return;
    }
    String message =
        "gang %s was still only partly bound after %d s"
            .formatted(crew.name, books.settings.gangTimeout().toSeconds());
    for (Tracked pod : crew.members) {
      if (pod.staysBound()) {
        evictions.evict(pod, "GangTimeout", message, goes -> evicted(pod, goes));
      }
    }
    books.after(RETRY, () -> evictIfStillPartial(crew, since));
  }

  private void evicted(Tracked pod, boolean goes) {
    if (goes) {
      books.dispatcher.terminating(pod.key);
      plans.releaseIfUncommitted(pod.crew());
      look(pod.crew());
    }
  }
}
