package dev.berth.simulator.replay;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How fast a gang's pods work: by their thousandths of a card, so that a launcher adds nothing. In
 * a gang without cards each pod counts as one.
 */
final class Speeds {
  private final Gang gang;
  private final long cards;

  Speeds(Gang gang) {
    this.gang = gang;
    this.cards = ReplayInput.cards(gang);
  }

  long of(Pod pod) {
    return cards > 0 ? pod.requests().get(Resource.GPU) : 1;
  }

  long full() {
    return cards > 0 ? cards : gang.members().size();
  }

  boolean maySpan() {
    return gang.members().stream().filter(member -> of(member.pod()) > 0).count() > 1;
  }

  /** That of the slowest minimum, or of its slowest working pod if that minimum does no work. */
  long least() {
    List<Member> slowestFirst = new ArrayList<>(gang.members());
    slowestFirst.sort(Comparator.comparingLong(member -> of(member.pod())));
    Map<String, Integer> needed = new HashMap<>(gang.roleMinimums());
    List<Member> minimum = new ArrayList<>();
    List<Member> others = new ArrayList<>();
    for (Member member : slowestFirst) {
      (needed.merge(member.role(), -1, Integer::sum) >= 0 ? minimum : others).add(member);
    }
    int lacking = gang.minMember().orElse(slowestFirst.size()) - minimum.size();
    others.stream().limit(Math.max(0, lacking)).forEach(minimum::add);
    return Math.max(
        minimum.stream().mapToLong(member -> of(member.pod())).sum(),
        slowestFirst.stream().mapToLong(m -> of(m.pod())).filter(s -> s > 0).min().orElseThrow());
  }
}
