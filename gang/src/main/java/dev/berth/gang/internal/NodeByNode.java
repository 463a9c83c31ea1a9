package dev.berth.gang.internal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Maps;
import com.google.common.math.IntMath;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.Resource;
import dev.berth.gang.internal.Prices.Option;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Builds a plan one member at a time, each on the node where room costs least. Nodes are priced on
 * what-if states; only the chosen ones are tried on the ledger, under every filter.
 */
final class NodeByNode {
  /** How many places that yield a plan are compared. */
  private static final int PLACES_COMPARED = 3;

  private final Office office;
  private final Workspace space;
  private final Ledger ledger;
  private final Ask ask;
  private final Victims victims;
  private final boolean local;
  final Prices prices;
  private boolean foundAPlace;

  NodeByNode(Office office, Ask ask, Victims victims, boolean local) {
    this.office = office;
    this.space = office.space;
    this.ledger = office.ledger();
    this.ask = ask;
    this.victims = victims;
    this.local = local;
    this.prices = new Prices(space, ask, victims, local);
  }

  @Nullable Plan plan() {
    Plan best = null;
    int found = 0;
    for (Where where : cheapestFirst()) {
      foundAPlace |= !prices.bounded;
      Plan plan = planIn(where, false);
      if (plan == null) {
        continue;
      }
      // One large victim may do for several members, and then fewer gangs break.
      Plan bolder =
          plan.cost().broken() > 1 && !prices.bounded && prices.someVictimIsLarger(where)
              ? planIn(where, true)
              : null;
      plan = bolder != null && bolder.cost().compareTo(plan.cost()) < 0 ? bolder : plan;
      best = best == null || plan.cost().compareTo(best.cost()) < 0 ? plan : best;
      if (++found == PLACES_COMPARED) {
        break;
      }
    }
    return best;
  }

  /** After {@link #plan}: whether any place would have room enough with all its victims gone. */
  boolean foundAPlace() {
    return foundAPlace;
  }

  /** Orders the places by the gravest victim that they need, then by how many nodes need any. */
  private List<Where> cheapestFirst() {
    Locality locality = new Locality(space, ask);
    if (locality.isSettled()) {
      return locality.places().stream().filter(Where::widest).toList();
    }
    List<Where> places = new ArrayList<>(locality.ranked(locality.censuses(prices.cleared)));
    if (places.size() <= 1) {
      return places;
    }
    Map<Where, Cost> estimates = Maps.toMap(places, this::estimate);
    places.sort(Comparator.comparing(where -> requireNonNull(estimates.get(where))));
    // The widest place has every choice, so it always gets its turn.
    places.stream()
        .filter(Where::widest)
        .findFirst()
        .filter(where -> places.indexOf(where) >= PLACES_COMPARED)
        .ifPresent(where -> Collections.swap(places, PLACES_COMPARED - 1, places.indexOf(where)));
    return places;
  }

  private Cost estimate(Where where) {
    Ask.Group largest = ask.largestFirst().get(0);
    List<Option> options = prices.options(largest, where);
    if (options.isEmpty()) {
      return Cost.NOTHING;
    }
    int perNode =
        new Capacity(space, ask, largest, where.cellRequest())
            .copies(prices.cleared[options.get(0).slot()]);
    int nodes =
        IntMath.divide(
            Math.min(ask.needed, largest.size()), Math.max(1, perNode), RoundingMode.CEILING);
    return options.stream()
        .map(Option::cost)
        .collect(Comparators.least(nodes, Comparator.<Cost>naturalOrder()))
        .stream()
        .reduce(Cost.NOTHING, Cost::plus);
  }

  private @Nullable Plan planIn(Where where, boolean bold) {
    // Prices are worked out before anything is taken.
    List<Ask.Group> groups = ask.inTurn();
    List<List<Option>> options =
        groups.stream().map(group -> prices.options(group, where)).toList();
    try (Transaction transaction = ledger.begin()) {
      Trial trial = new Trial(office, ask);
      GangSearch search = new GangSearch(space, ask, office.rules::overLimit);
      Progress progress = new Progress(ask);
      List<Allocation> placed = new ArrayList<>();
      for (int g = 0; g < groups.size(); g++) {
        Ask.Group group = groups.get(g);
        Comparator<Option> order =
            order(bold, Math.min(group.size(), ask.needed - progress.placed()), group);
        PriorityQueue<Option> queue =
            new PriorityQueue<>(Math.max(1, options.get(g).size()), order);
        queue.addAll(options.get(g));
        while (progress.wants(group)) {
          Seat seat = progress.next(group);
          Allocation allocation = search.book(group, seat, where.scope(), where.cellRequest());
          allocation =
              allocation != null ? allocation : makeRoom(group, seat, where, queue, trial, search);
          if (allocation == null) {
            break;
          }
          placed.add(allocation);
          progress.add(group, 1);
        }
      }
      if (progress.done()) {
        trial.reprieve(placed, local);
      }
      Plan plan =
          progress.done() && trial.justifies(placed) ? Plan.of(placed, trial.taken()) : null;
      transaction.rollback();
      return plan;
    }
  }

  private static Comparator<Option> order(boolean bold, int members, Ask.Group group) {
    long wanted = members * group.pod().requests().get(Resource.GPU);
    return (one, other) -> {
      int order = one.cost().compareGravity(other.cost());
      if (order == 0 && bold) {
        order =
            Double.compare(
                yieldOf(other.cost(), wanted, members), yieldOf(one.cost(), wanted, members));
      }
      order = order != 0 ? order : one.cost().compareTo(other.cost());
      return order != 0 ? order : Integer.compare(one.slot(), other.slot());
    };
  }

  /** How much of what is wanted each broken gang frees. */
  private static double yieldOf(Cost cost, long wantedCards, int members) {
    double freed =
        wantedCards > 0
            ? (double) Math.min(cost.cards(), wantedCards)
            : Math.min(cost.pods(), members);
    return freed / Math.max(1, cost.broken());
  }

  private @Nullable Allocation makeRoom(
      Ask.Group group,
      Seat seat,
      Where where,
      PriorityQueue<Option> queue,
      Trial trial,
      GangSearch search) {
    Capacity capacity = new Capacity(space, ask, group, where.cellRequest());
    for (Option stale = queue.poll(); stale != null; stale = queue.poll()) {
      NodeState node = ledger.at(stale.slot());
      List<Victim> here = victims.on(node);
      Option option = prices.now(stale.slot(), here, capacity);
      if (option.slot() < 0) {
        continue;
      }
      foundAPlace = true;
      if (!queue.isEmpty()
          && !option.cost().equals(stale.cost())
          && queue.comparator().compare(option, queue.peek()) > 0) {
        queue.add(option);
        continue;
      }
      // The price knows nothing of other pods' rules, so if it proves too low, clear the node.
      for (List<Victim> chosen :
          local || option.victims().size() == here.size()
              ? List.of(option.victims())
              : List.of(option.victims(), here)) {
        try (Transaction step = ledger.begin()) {
          Allocation allocation =
              trial.take(chosen)
                  ? search.book(group, seat, Scope.of(List.of(node.name())), where.cellRequest())
                  : null;
          if (allocation != null) {
            step.commit();
            queue.add(option);
            return allocation;
          }
        }
      }
    }
    return null;
  }
}
