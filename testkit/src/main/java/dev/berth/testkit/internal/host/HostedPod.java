package dev.berth.testkit.internal.host;

import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the host stores about one pod, and so all that survives a restart. */
public final class HostedPod {
  public enum Phase {
    WAITING,
    STARTING,
    RUNNING,
    /** Asked to leave, which it may still refuse. */
    EVICTED,
    DELETED
  }

  /** The evictions that one dispatch made in a row for one gang. */
  public record Plan(String preemptor, long dispatch, int position) {}

  public final HostedGang gang;
  public Member member;
  public Phase phase = Phase.WAITING;
  public String node = "";

  /** Null unless a plan evicted it last. An overrun needs none. */
  public @Nullable Plan evictedBy;

  /** Whether a move or a repair stops it, and its replacement is yet to be submitted. */
  public boolean needsReplacement;

  public PlacementRecord record = PlacementRecord.of(List.of());

  public HostedPod(HostedGang gang, Member member) {
    this.gang = gang;
    this.member = member;
  }

  public String name() {
    return member.pod().name();
  }

  public boolean isStarting() {
    return phase == Phase.STARTING;
  }

  public boolean isLeaving() {
    return phase == Phase.EVICTED || phase == Phase.DELETED;
  }

  public boolean isLive() {
    return phase == Phase.STARTING || phase == Phase.RUNNING;
  }

  /** Reports a placed pod to a dispatcher that has not seen it placed. */
  public void replayTo(Dispatcher dispatcher) {
    dispatcher.bind(member.pod(), node, PlacementRecord.parse(record.encode()));
    if (isLeaving()) {
      phase = Phase.DELETED;
      dispatcher.terminating(name());
    } else {
      phase = Phase.RUNNING;
    }
  }
}
