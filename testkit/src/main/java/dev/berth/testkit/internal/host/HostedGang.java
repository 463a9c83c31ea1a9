package dev.berth.testkit.internal.host;

import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the host knows of a gang that has pods, or waits at its destination for new ones. */
public final class HostedGang {
  public final Gang terms;
  public int succeeded;

  /** Whether it has lost a live member unasked since the last dispatch. */
  public boolean lostAMember;

  /** When one of its victims last stayed after all. */
  public Instant keptAPodAt = Instant.MIN;

  /** Whether one of its pods was told to avoid a node. */
  public boolean avoiding;

  /** The reserving gangs for which it was evicted as a backfilled gang that overran. */
  public final Set<String> barredBy = new HashSet<>();

  /** The moved members that have gone, and have yet to be replaced. */
  public final List<Member> toReplace = new ArrayList<>();

  private final List<HostedPod> pods = new ArrayList<>();
  private @Nullable Gang current;

  public HostedGang(Gang terms) {
    this.terms = terms;
  }

  public List<HostedPod> pods() {
    return Collections.unmodifiableList(pods);
  }

  public void add(HostedPod pod) {
    pods.add(pod);
    current = null;
  }

  public void change(HostedPod pod, Member member) {
    pod.member = member;
    current = null;
  }

  public void remove(HostedPod pod) {
    pods.remove(pod);
    current = null;
  }

  /** Like {@link #current}, with the ranks that the records of its placed pods state. */
  public Gang asRecorded() {
    return terms.withMembers(
        pods.stream()
            .map(
                pod ->
                    pod.node.isEmpty() || pod.record.rank().isEmpty()
                        ? pod.member
                        : pod.member.withRank(pod.record.rank().getAsInt()))
            .toList());
  }

  /** The terms with the members that it has now. */
  public Gang current() {
    if (current == null) {
      current = terms.withMembers(pods.stream().map(pod -> pod.member).toList());
    }
    return current;
  }
}
