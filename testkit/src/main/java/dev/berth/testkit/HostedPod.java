package dev.berth.testkit;

import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import java.util.List;

/** What a {@link Host} stores about one pod, and so all that survives a restart. */
final class HostedPod {
  enum Phase {
    WAITING,
    STARTING,
    RUNNING,
    /** Asked to leave, which it may still refuse. */
    EVICTED,
    DELETED
  }

  final HostedGang gang;
  final Member member;
  Phase phase = Phase.WAITING;
  String node = "";

  PlacementRecord record = PlacementRecord.of(List.of());

  HostedPod(HostedGang gang, Member member) {
    this.gang = gang;
    this.member = member;
  }

  String name() {
    return member.pod().name();
  }

  boolean isStarting() {
    return phase == Phase.STARTING;
  }

  boolean isLeaving() {
    return phase == Phase.EVICTED || phase == Phase.DELETED;
  }

  boolean isLive() {
    return phase == Phase.STARTING || phase == Phase.RUNNING;
  }

  /** Reports a placed pod to a dispatcher that has not seen it placed. */
  void replayTo(Dispatcher dispatcher) {
    dispatcher.bind(member.pod(), node, PlacementRecord.parse(record.encode()));
    if (isLeaving()) {
      phase = Phase.DELETED;
      dispatcher.terminating(name());
    } else {
      phase = Phase.RUNNING;
    }
  }
}
