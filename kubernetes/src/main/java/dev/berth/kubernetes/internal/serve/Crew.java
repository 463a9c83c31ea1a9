package dev.berth.kubernetes.internal.serve;

import dev.berth.gang.model.Gang;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The pods that name one gang, whether or not the dispatcher has been given them. */
final class Crew {
  final String name;
  final Set<Tracked> members = new LinkedHashSet<>();

  /** Its terms as last submitted, without members. */
  @Nullable Gang terms;

  /** Why its pods' present terms were not taken, as last logged. Empty if they were. */
  String refusedTerms = "";

  /** Whether its minimum has been bound. From then on, losing members is its owner's business. */
  boolean complete;

  /** When it was first seen partly bound. Null while it is not. */
  @Nullable Instant partialSince;

  @Nullable Instant lastBoundAt;

  /** When its next Events are due. Null if none are. */
  @Nullable Instant reportAt;

  /** Whether pods have been evicted for it since it last had one bound. */
  boolean preempted;

  /** Whether some kube-scheduler has tried a member and not placed it. */
  boolean tried;

  int reports;
  final Said said = new Said();

  Crew(String name) {
    this.name = name;
  }

  /** Whether some member is on a node or may be, so that the gang cannot be planned afresh. */
  boolean committed() {
    return members.stream().anyMatch(pod -> pod.staysBound() || pod.binding || pod.inDoubt);
  }
}
