package dev.berth.gang.internal.preemption;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.placement.NodeCapacity;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Goes through the sets of one node's victims that make room for one more member, the cheap ones
 * first. It works on what-if states: cards one by one, and then the other resources.
 */
final class NodeVictimSets {
  private final PreemptionScenario scenario;
  private final Ledger ledger;
  private final NodeState node;
  private final PodSet podSet;
  private final NodeCapacity capacity;
  private final List<Victim> victims;

  /** For each victim, a cheaper one that frees and uses up just the same, and so goes first. */
  private final Map<Victim, Victim> cheaperTwins = new HashMap<>();

  private final BooleanSupplier goOn;
  private final Consumer<NodeState> visitor;

  private NodeVictimSets(
      SearchContext context,
      PreemptionScenario scenario,
      int slot,
      NodeCapacity capacity,
      BooleanSupplier goOn,
      Consumer<NodeState> visitor) {
    this.scenario = scenario;
    this.ledger = context.ledger();
    this.node = ledger.at(slot);
    this.podSet = capacity.podSet();
    this.capacity = capacity;
    this.goOn = goOn;
    this.visitor = visitor;
    victims = context.pool().on(slot);
    victims.removeIf(victim -> scenario.has(victim) || victim.kind() == Victim.Kind.DEMOTION);
    victims.sort(Comparator.comparing(Victim::cost));
  }

  /**
   * Calls the visitor with each set chosen in the scenario, and the node as it would be without it.
   *
   * @param goOn asked after each victim is chosen. False skips the sets that begin so
   */
  static void visit(
      SearchContext context,
      PreemptionScenario scenario,
      int slot,
      NodeCapacity capacity,
      BooleanSupplier goOn,
      Consumer<NodeState> visitor) {
    NodeState node = context.ledger().at(slot);
    if (capacity.fits(node) && capacity.podSet().fit().hasPortsFree(node)) {
      visitor.accept(node);
    } else {
      new NodeVictimSets(context, scenario, slot, capacity, goOn, visitor).start(context);
    }
  }

  private void start(SearchContext context) {
    NodeState cleared = VictimPool.without(node, victims);
    if (!fits(cleared)) {
      return;
    }
    if (needsAll(cleared)) {
      chooseAll(cleared);
      return;
    }
    if (context.roomDecides()
        && !context.cluster().hasCells()
        && podSet.pod().deviceClaims().isEmpty()
        && victims.size() > 1) {
      findTwins(context);
    }
    List<GpuClaim> claims = podSet.pod().gpuClaims();
    if (claims.size() == 1) {
      GpuClaim claim = claims.get(0);
      long toFree = CardFit.candidates(claim, cleared) & ~CardFit.candidates(claim, node);
      Map<Integer, List<Victim>> byCard = new LinkedHashMap<>();
      for (Victim victim : victims) {
        GpuSet.ofBits(cardsOf(victim) & toFree)
            .toList()
            .forEach(card -> byCard.computeIfAbsent(card, unused -> new ArrayList<>()).add(victim));
      }
      freeCards(node, claim, List.copyOf(byCard.entrySet()));
    } else {
      freeTheRest(node);
    }
  }

  /**
   * The common case of a member that takes a whole node: each victim has a card that it cannot do
   * without.
   */
  private boolean needsAll(NodeState cleared) {
    long seen = 0;
    for (Victim victim : victims) {
      long cards = cardsOf(victim) & cleared.idleGpuBits();
      if (cards == 0 || (cards & seen) != 0) {
        return false;
      }
      seen |= cards;
    }
    return cleared.idleGpus().size() == podSet.fit().wholeCards();
  }

  private void chooseAll(NodeState cleared) {
    try (Transaction step = ledger.begin()) {
      if (Iterables.all(victims, victim -> scenario.choose(victim) && goOn.getAsBoolean())) {
        visitor.accept(cleared);
      }
      step.rollback();
    }
  }

  private void freeCards(
      NodeState state, GpuClaim claim, List<Map.Entry<Integer, List<Victim>>> cards) {
    long usable = CardFit.candidates(claim, state);
    int lacking = claim.count() - Long.bitCount(usable);
    if (lacking <= 0) {
      freeTheRest(state);
    }
    for (int i = 0; lacking > 0 && i + lacking <= cards.size(); i++) {
      long card = 1L << cards.get(i).getKey();
      List<Map.Entry<Integer, List<Victim>>> later = cards.subList(i + 1, cards.size());
      if ((usable & card) == 0) {
        chooseUntil(
            state,
            cards.get(i).getValue(),
            after -> (CardFit.candidates(claim, after) & card) != 0,
            after -> freeCards(after, claim, later));
      }
    }
  }

  private void freeTheRest(NodeState state) {
    if (fits(state)) {
      visitor.accept(state);
      return;
    }
    Resources asked = podSet.pod().requests();
    List<Resource> lacking =
        asked.names().stream().filter(name -> asked.get(name) > state.free(name)).toList();
    boolean onlyThoseHelp =
        !lacking.isEmpty()
            && podSet.pod().hostPorts().isEmpty()
            && CardFit.fits(podSet.pod(), state, NodeRanker.ALL_GPUS);
    Predicate<NodeState> enough =
        onlyThoseHelp
            ? after -> lacking.stream().allMatch(name -> asked.get(name) <= after.free(name))
            : this::fits;
    chooseUntil(
        state,
        victims.stream()
            .filter(
                victim ->
                    !onlyThoseHelp
                        || lacking.stream().anyMatch(name -> victim.freedOn(state, name) > 0))
            .toList(),
        enough,
        this::freeTheRest);
  }

  /** Chooses each subset of some victims that is enough, without the victims that would follow. */
  private void chooseUntil(
      NodeState state,
      List<Victim> choices,
      Predicate<NodeState> enough,
      Consumer<NodeState> then) {
    for (int i = 0; i < choices.size(); i++) {
      Victim victim = choices.get(i);
      Victim twin = cheaperTwins.get(victim);
      if (scenario.has(victim) || (twin != null && !scenario.has(twin))) {
        continue;
      }
      if (i > 0 && !enough.test(VictimPool.without(state, choices.subList(i, choices.size())))) {
        return;
      }
      try (Transaction step = ledger.begin()) {
        if (scenario.choose(victim) && goOn.getAsBoolean()) {
          NodeState after = state.keeping(allocation -> !victim.frees(allocation));
          if (enough.test(after)) {
            then.accept(after);
          } else {
            chooseUntil(after, choices.subList(i + 1, choices.size()), enough, then);
          }
        }
        step.rollback();
      }
    }
  }

  private boolean fits(NodeState state) {
    return capacity.fits(state) && podSet.fit().hasPortsFree(state);
  }

  private long cardsOf(Victim victim) {
    long cards = 0;
    for (int i = 0; i < node.allocationCount(); i++) {
      cards |= victim.frees(node.allocation(i)) ? node.allocation(i).gpus().bits() : 0;
    }
    return cards;
  }

  private void findTwins(SearchContext context) {
    Map<Object, Victim> lastByKind = new HashMap<>();
    for (Victim victim : victims) {
      Allocation pod = victim.pods().get(0);
      if (victim.pods().size() == 1
          && victim.companions().isEmpty()
          && pod.pod().hostPorts().isEmpty()
          && pod.devices().isEmpty()
          && Iterables.all(pod.pod().gpuClaims(), GpuClaim::isWhole)) {
        List<Object> cards =
            pod.gpus().toList().stream()
                .map(card -> node.gpu(card) == null ? card : node.gpuSignature(card))
                .toList();
        Victim twin =
            lastByKind.put(
                List.of(
                    pod.cost(),
                    cards,
                    victim.draws(),
                    victim.isReclaimed(),
                    context.state().queueOf(victim.job())),
                victim);
        if (twin != null) {
          cheaperTwins.put(victim, twin);
        }
      }
    }
  }
}
