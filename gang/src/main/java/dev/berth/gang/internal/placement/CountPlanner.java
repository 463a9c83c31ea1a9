package dev.berth.gang.internal.placement;

import dev.berth.core.model.Resource;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.placement.CountRelaxation.Offer;
import dev.berth.gang.internal.placement.CountRelaxation.Option;
import dev.berth.gang.internal.placement.CountRelaxation.Result;
import dev.berth.gang.internal.placement.CountRelaxation.Share;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntToDoubleFunction;

/*
 * Decides how many nodes of each class take which load, and how many members of each kind start.
 *
 * A node chooses a load, and a member chooses whether to start. The rows say that the loads hold
 * the members that start, and that those meet the minimums and keep under the caps. If that cannot
 * be done in fractions, it cannot be done. Otherwise the whole parts are kept, which leaves a few
 * nodes undecided whatever the size, and those are settled one by one. After a dead end, some more
 * nodes are opened again and the first choices are drawn by lot. Every few attempts it starts
 * from another solution in fractions.
 */
final class CountPlanner {
  private static final int MAX_ATTEMPTS = 128;
  private static final int ATTEMPTS_PER_START = 4;

  private final MemberKinds kinds;
  private final List<NodeClass> classes;
  private final WorkBudget budget;
  private final int needed;
  private final double[] targets;
  private final Option nothing;

  /** By group: the classes of nodes, and then the kinds of member. */
  private final List<Option> first = new ArrayList<>();

  private final List<Share> settled = new ArrayList<>();
  private final Random lots = new Random(0);

  /** The caps bound the sum of the requests of the members that start. */
  CountPlanner(
      PlacementRequest request,
      MemberKinds kinds,
      List<NodeClass> classes,
      Map<Resource, Long> caps,
      WorkBudget budget) {
    this.kinds = kinds;
    this.classes = classes;
    this.budget = budget;
    needed = request.needed();
    targets = new double[kinds.size() + 2 + request.neededByRole().size() + caps.size()];
    nothing = new Option(new double[targets.length], false);
    first.addAll(Collections.nCopies(classes.size(), nothing));
    for (int kind = 0; kind < kinds.size(); kind++) {
      double[] starts = new double[targets.length];
      starts[kind] = -1;
      first.add(new Option(starts, false));
    }
    int row = kinds.size();
    setRow(row++, needed, kind -> 1);
    setRow(row++, -needed, kind -> -1);
    for (Map.Entry<String, Integer> role : request.neededByRole().entrySet()) {
      setRow(
          row++,
          role.getValue(),
          kind -> kinds.podSets.get(kind).role().equals(role.getKey()) ? 1 : 0);
    }
    for (Map.Entry<Resource, Long> cap : caps.entrySet()) {
      // Bytes would swamp the rows that count members.
      double unit =
          kinds.podSets.stream()
              .mapToLong(podSet -> podSet.pod().requests().get(cap.getKey()))
              .reduce(1, Math::max);
      setRow(
          row++,
          -cap.getValue() / unit,
          kind -> -kinds.pod(kind).requests().get(cap.getKey()) / unit);
    }
  }

  private void setRow(int row, double target, IntToDoubleFunction byKind) {
    targets[row] = target;
    for (int kind = 0; kind < kinds.size(); kind++) {
      first.get(classes.size() + kind).rows()[row] = byKind.applyAsDouble(kind);
    }
  }

  Result solve() {
    List<Share> kept = List.of();
    for (int attempt = 0; attempt < Math.min(MAX_ATTEMPTS, needed); attempt++) {
      settled.clear();
      if (attempt % ATTEMPTS_PER_START == 0) {
        CountRelaxation whole = relaxation();
        Result result = whole.solve(lots);
        if (result != Result.SOLVED) {
          return result;
        }
        kept = wholeParts(undecided(whole));
        kept.removeIf(share -> !isLoad(share));
      } else {
        reopen(kept);
      }
      settled.addAll(kept);
      if (settleRest(2 * (attempt % ATTEMPTS_PER_START))) {
        return Result.SOLVED;
      }
    }
    return Result.UNKNOWN;
  }

  private void reopen(List<Share> kept) {
    for (int i = 0; i < kinds.size() && !kept.isEmpty(); i++) {
      Share opened = kept.remove(lots.nextInt(kept.size()));
      if (opened.items() > 1) {
        kept.add(new Share(opened.group(), opened.option(), opened.items() - 1));
      }
    }
  }

  /** The loads of the solution, by the position of their class. They may have room to spare. */
  List<Share> loads() {
    return settled.stream().filter(this::isLoad).toList();
  }

  /** By kind, how many members start. */
  int[] members() {
    int[] members = new int[kinds.size()];
    for (Share share : settled) {
      if (!isLoad(share)) {
        members[share.group() - classes.size()] += (int) share.items();
      }
    }
    return members;
  }

  private boolean isLoad(Share share) {
    return share.group() < classes.size();
  }

  private boolean settleRest(int draws) {
    for (int step = 0; ; step++) {
      CountRelaxation rest = relaxation();
      if (rest.solve(lots) != Result.SOLVED) {
        return false;
      }
      List<Share> open = undecided(rest);
      if (open.isEmpty()) {
        return true;
      }
      List<Share> whole = step < draws ? List.of() : wholeParts(open);
      if (whole.isEmpty()) {
        Share one =
            step < draws
                ? open.get(lots.nextInt(open.size()))
                : Collections.max(open, Comparator.comparingDouble(Share::items));
        settled.add(new Share(one.group(), one.option(), 1));
      }
      settled.addAll(whole);
    }
  }

  /** The loads that a solution adds or, with none, its members: those can adapt to the loads. */
  private List<Share> undecided(CountRelaxation solved) {
    List<Share> shares = solved.shares();
    shares.removeIf(share -> share.option().equals(nothing));
    List<Share> loads = shares.stream().filter(this::isLoad).toList();
    return loads.isEmpty() ? shares : loads;
  }

  private static List<Share> wholeParts(List<Share> shares) {
    List<Share> whole = new ArrayList<>();
    for (Share share : shares) {
      double items = Math.floor(share.items() + CountRelaxation.TOLERANCE);
      if (items > 0) {
        whole.add(new Share(share.group(), share.option(), items));
      }
    }
    return whole;
  }

  /** What remains after the shares that are settled. */
  private CountRelaxation relaxation() {
    int[] items = new int[first.size()];
    int[] wanted = new int[kinds.size()];
    for (int group = 0; group < classes.size(); group++) {
      items[group] = classes.get(group).nodes.size();
    }
    for (int kind = 0; kind < kinds.size(); kind++) {
      wanted[kind] = Math.min(needed, kinds.podSets.get(kind).size());
      items[classes.size() + kind] = wanted[kind];
    }
    double[] lacking = targets.clone();
    for (Share share : settled) {
      items[share.group()] -= (int) share.items();
      for (int row = 0; row < lacking.length; row++) {
        double added = share.items() * share.option().rows()[row];
        lacking[row] -= added;
        if (row < wanted.length && added > 0) {
          wanted[row] = Math.max(0, wanted[row] - (int) added);
        }
      }
    }
    budget.spend((long) settled.size() * lacking.length);
    return new CountRelaxation(
        lacking, items, first, (group, prices, than) -> offer(group, prices, than, wanted), budget);
  }

  private Offer offer(int group, double[] prices, double toBeat, int[] wanted) {
    if (group < classes.size()) {
      return classes.get(group).offer(prices, toBeat, wanted, budget);
    }
    Option best = first.get(group).worth(prices) > 0 ? first.get(group) : nothing;
    return new Offer(best.worth(prices) > toBeat ? best : null, true);
  }
}
