package dev.berth.queue.internal.policy;

import com.google.common.collect.Iterables;
import com.google.common.math.LongMath;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.decision.Shortage;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.gang.internal.policy.JobView;
import dev.berth.gang.internal.policy.PreemptionRights;
import dev.berth.gang.model.EvictionReason;
import dev.berth.queue.internal.tree.Cards;
import dev.berth.queue.internal.tree.Guarantee;
import dev.berth.queue.internal.tree.QueueNode;
import dev.berth.queue.internal.tree.QueueTree;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/*
 * One gang's rights among queues. Two leaves are compared where their paths part. On the taker's
 * side the gang must end within the guarantee, in each resource that is short. On the giver's side
 * the victims go one by one, the largest last, each while every queue down to its leaf is over the guarantee.
 *
 * So each reclaim lessens what is borrowed, and nobody can take the new gang until its queue borrows.
 */
final class Reclaim implements PreemptionRights {
  private final QueueTree tree;
  private final JobView preemptor;
  private final QueueNode taker;
  private final Resources wanted;

  /** What its own queue could give up. */
  private Resources own = Resources.none();

  /** Those that it could run on, from before any member was placed. */
  private final List<Resource> models;

  private final Predicate<Resource> isShort;

  /** By the depth of the fork. */
  private final BitSet claims = new BitSet();

  /** Those of the claims that stand only if its own queue gives up work. */
  private final BitSet costlyClaims = new BitSet();

  /** By the depth of the fork: the guaranteed resources in which the gang could end within it. */
  private final List<List<Resource>> due = new ArrayList<>();

  Reclaim(
      QueueTree tree,
      JobView preemptor,
      Resources asked,
      Resources peersExtras,
      Predicate<Resource> isShort) {
    this.tree = tree;
    this.preemptor = preemptor;
    this.taker = tree.leaf(preemptor);
    this.wanted = ModelGuarantees.atBest(taker, preemptor, asked);
    this.isShort = isShort;
    this.models =
        tree.chargesModels() && taker.hasGuarantee() ? Cards.modelsOf(preemptor) : List.of();
    if (taker.hasGuarantee()) {
      tree.refreshed();
      own =
          preemptor.minimumMet()
              ? Resources.none()
              : worthGivingUp(
                  taker.heldBelow(preemptor.priority(), false).plus(peersExtras), wanted);
      IntStream.range(0, taker.path().size()).mapToObj(this::dueAt).forEach(due::add);
      IntStream.range(0, taker.path().size()).filter(this::mayClaim).forEach(claims::set);
      claims.stream()
          .filter(
              fork ->
                  Iterables.any(
                      due.get(fork), name -> overshoot(taker, fork, name, wanted.get(name)) > 0))
          .forEach(costlyClaims::set);
      // The answers are remembered, and must be those from before any victim has gone.
      var unused =
          claims.isEmpty() || tree.guaranteesOnlyCards()
              ? 0
              : wanted.names().stream().filter(isShort).count();
    }
  }

  /** A small gang does not evict much of its own queue's work just to be able to reclaim. */
  static Resources worthGivingUp(Resources own, Resources wanted) {
    long most = Math.min(Resources.MAX, 2 * wanted.get(Resource.GPU));
    Resources worth = own.with(Resource.GPU, Math.min(own.get(Resource.GPU), most));
    for (Resource model : Cards.modelsIn(own)) {
      worth = worth.with(model, Math.min(own.get(model), most));
    }
    return worth;
  }

  @Override
  public boolean mayReclaim() {
    return !claims.isEmpty();
  }

  @Override
  public long cardsToGiveUp() {
    if (!tree.guaranteesOnlyCards()
        && !(tree.chargesModels() && tree.guaranteesOnlyCardsAndModels())) {
      return 0;
    }
    return Math.max(0, claims.stream().mapToLong(this::cardsOver).min().orElse(0));
  }

  private long cardsOver(int fork) {
    return taker.path().get(fork).namesIn(wanted).stream()
        .mapToLong(name -> overshoot(taker, fork, name, wanted.get(name)))
        .max()
        .orElse(0);
  }

  @Override
  public @Nullable Set<String> claimableModels(long cards) {
    Set<String> claimable = new HashSet<>();
    for (int fork : claims.stream().toArray()) {
      Guarantee claim = taker.path().get(fork);
      if (!claim.listsModels()) {
        return null;
      }
      for (Resource model : models) {
        Resource name = claim.nameFor(model);
        if (name != null && overshoot(taker, fork, name, cards - own.get(name)) <= 0) {
          claimable.add(model.gpuModel().orElseThrow());
        }
      }
    }
    return claimable;
  }

  @Override
  public boolean mayReclaimFrom(String queue, boolean ifItBorrows) {
    QueueNode giver = tree.leaf(queue);
    if (giver.equals(taker) || !claims.get(fork(taker, giver))) {
      return false;
    }
    for (int depth = fork(taker, giver); ifItBorrows && depth < giver.path().size(); depth++) {
      if (!tree.mayBorrow(giver.path().get(depth).queue())) {
        return false;
      }
    }
    return true;
  }

  @Override
  public boolean mayBorrowItsModels(String queue) {
    QueueNode giver = tree.leaf(queue);
    return !tree.guaranteesOnlyCardsAndModels()
        || Iterables.all(
            giver.path().subList(fork(taker, giver), giver.path().size()),
            level -> level.queue().hasUncoveredPods() || Iterables.any(models, level::mayBorrow));
  }

  /** Returns the depth of the first queues that two different leaves do not share. */
  static int fork(QueueNode one, QueueNode other) {
    int depth = 0;
    while (one.path().get(depth).queue().equals(other.path().get(depth).queue())) {
      depth++;
    }
    return depth;
  }

  @Override
  public @Nullable EvictionReason over(JobView victim) {
    QueueNode giver = tree.leaf(victim);
    if (taker.equals(giver)) {
      return preemptor.priority() > victim.priority() ? EvictionReason.PRIORITY : null;
    }
    return claims.get(fork(taker, giver)) ? EvictionReason.RECLAIM : null;
  }

  private boolean mayClaim(int fork) {
    Guarantee claim = taker.path().get(fork);
    return !due.get(fork).isEmpty()
        && !(claim.listsModels()
            && Iterables.any(Cards.modelsIn(wanted), model -> claim.nameFor(model) == null))
        && taker.path().get(fork).namesIn(wanted).stream()
            .filter(name -> !due.get(fork).contains(name))
            .noneMatch(isShort);
  }

  /** Evicting its own queue's work may be what brings the gang within the guarantee. */
  private List<Resource> dueAt(int fork) {
    return taker.path().get(fork).namesIn(wanted).stream()
        .filter(name -> overshoot(taker, fork, name, wanted.get(name) - own.get(name)) <= 0)
        .toList();
  }

  /** A borrower would lose that room to the lender's small gangs, and those theirs, without end. */
  @Override
  public @Nullable Reason whyNotReclaimedRoom(Collection<String> lenders) {
    for (String name : lenders) {
      QueueNode lender = tree.leaf(name);
      if (taker.hasGuarantee() && !lender.equals(taker)) {
        int fork = fork(taker, lender);
        Guarantee claim = taker.path().get(fork);
        if (due.get(fork).isEmpty() || !due.get(fork).equals(claim.namesIn(wanted))) {
          String queue = claim.queue().name();
          return Reason.of(
              ReasonCode.QUEUE_GUARANTEE,
              queue,
              "room that queue \"%s\" has reclaimed is only for gangs within its guarantee"
                  .formatted(queue));
        }
      }
    }
    return null;
  }

  /**
   * The work that a queue gives up starts again as a borrower, and so exposes the gang that it gave
   * way to. Two queues could then take the same room from each other for ever.
   */
  @Override
  public @Nullable Reason whyNotReclaimAgain(JobView victim) {
    int fork = fork(taker, tree.leaf(victim));
    String queue = taker.path().get(fork).queue().name();
    return !costlyClaims.get(fork)
        ? null
        : Reason.of(
            ReasonCode.QUEUE_GUARANTEE,
            queue,
            "%s has reclaimed its room, and queue \"%s\" has too little of its guarantee left"
                .formatted(victim.spec().name(), queue));
  }

  /**
   * Returns the least that a leaf must give up to be within its side's guarantee with {@code more}.
   * What a sibling borrows does not count against a queue that is within its own.
   */
  static long overshoot(QueueNode leaf, int fork, Resource name, long more) {
    long least = Long.MAX_VALUE;
    long borrowedBeside = 0;
    for (int depth = leaf.path().size() - 1; depth >= fork; depth--) {
      Guarantee level = leaf.path().get(depth);
      long over = level.amounts().has(name) ? more - level.unused(name) : Long.MAX_VALUE;
      if (least < over) {
        borrowedBeside +=
            borrowedByChildren(level.queue(), leaf.path().get(depth + 1).queue(), name);
        least = level.amounts().has(name) ? Math.max(least, over - borrowedBeside) : over;
      } else {
        borrowedBeside = 0;
        least = over;
      }
    }
    return least;
  }

  private static long borrowedByChildren(QueueNode parent, QueueNode except, Resource name) {
    return parent.children().stream()
        .filter(child -> !child.equals(except))
        .mapToLong(child -> Math.max(0, child.staying().get(name) - child.guaranteed().get(name)))
        .reduce(0, LongMath::saturatedAdd);
  }

  @Override
  public List<Loan> loans(JobView victim, Resources cost, boolean reserved) {
    QueueNode giver = tree.leaf(victim);
    int fork = fork(taker, giver);
    List<Loan> loans = new ArrayList<>();
    for (Guarantee level : giver.path().subList(fork, giver.path().size())) {
      List<Resource> deciding = mustBorrow(level, fork, cost);
      QueueNode queue = level.queue();
      for (Resource name : level.namesIn(cost)) {
        long due = level.amounts().get(name);
        // Room that is only promised does not make up for a pod that runs.
        long running = queue.live().get(name);
        long promised = queue.staying().get(name);
        if (!reserved) {
          loans.add(
              new Loan(
                  new Borrowed(queue.name(), name, running - due, false), deciding.contains(name)));
        }
        if (promised > running) {
          loans.add(
              new Loan(
                  new Borrowed(queue.name(), name, promised - due, true),
                  reserved && deciding.contains(name)));
        }
      }
    }
    return loans;
  }

  /**
   * Two gangs that borrow the same resource would take each other's room for ever. So against such
   * a taker the victim must also borrow what the taker is still due.
   */
  private List<Resource> mustBorrow(Guarantee giver, int fork, Resources cost) {
    Guarantee claim = taker.path().get(fork);
    Resource deciding = deciding(giver, claim, cost);
    if (deciding == null) {
      return List.of();
    }
    List<Resource> owed = due.get(fork);
    if (owed.contains(deciding) || !claim.namesIn(wanted).contains(deciding)) {
      return List.of(deciding);
    }
    List<Resource> contested = owed.stream().filter(isShort).toList();
    return Stream.concat(Stream.of(deciding), (contested.isEmpty() ? owed : contested).stream())
        .toList();
  }

  /**
   * Cards decide, so that spare cpu shields no borrowed cards, unless they are plentiful and the
   * victim mainly holds what is short.
   */
  private @Nullable Resource deciding(Guarantee giver, Guarantee claim, Resources cost) {
    Resource cards = cardsOf(giver, claim, cost);
    if (cards != null) {
      Resource dominant = giver.dominant(giver.namesIn(cost), cost);
      return !Cards.isCards(dominant) && isShort.test(dominant) && !isShort.test(Resource.GPU)
          ? dominant
          : cards;
    }
    if (giver.listsModels() && cost.get(Resource.GPU) > 0) {
      // It has cards of a model of which its queue is guaranteed none.
      return null;
    }
    List<Resource> listed = giver.namesIn(cost);
    List<Resource> contested =
        Stream.concat(listed.stream(), claim.namesIn(cost).stream()).filter(isShort).toList();
    List<Resource> choices = contested.isEmpty() ? listed : contested;
    return choices.isEmpty() ? null : giver.deciding(choices, cost);
  }

  /**
   * Returns the name under which a victim's cards are guaranteed, or null if some are not. Of
   * several models, those count that the taker could claim, and of them the one most borrowed.
   */
  private @Nullable Resource cardsOf(Guarantee giver, Guarantee claim, Resources cost) {
    List<Resource> held = giver.listsModels() ? Cards.modelsIn(cost) : List.of();
    if (held.isEmpty()) {
      return cost.get(Resource.GPU) > 0 && giver.amounts().has(Resource.GPU) ? Resource.GPU : null;
    }
    List<Resource> usable =
        held.size() == 1
            ? held
            : held.stream()
                .filter(model -> claim.nameFor(model) != null && models.contains(model))
                .toList();
    Resource most = null;
    for (Resource model : usable.isEmpty() ? held : usable) {
      Resource name = giver.nameFor(model);
      if (name == null) {
        return null;
      }
      most = most == null || giver.unused(name) < giver.unused(most) ? name : most;
    }
    return most;
  }

  @Override
  public @Nullable Reason excess(
      Resources placed,
      Collection<? extends JobView> reclaimedFrom,
      Function<String, Resources> freed,
      Predicate<Resource> nodesLacked) {
    for (int fork :
        reclaimedFrom.stream()
            .mapToInt(victim -> fork(taker, tree.leaf(victim)))
            .distinct()
            .toArray()) {
      Guarantee claim = taker.path().get(fork);
      List<Resource> listed = claim.namesIn(placed);
      if (listed.isEmpty()
          || (claim.listsModels()
              && Iterables.any(Cards.modelsIn(placed), model -> claim.nameFor(model) == null))) {
        return Reason.of(
            ReasonCode.QUEUE_GUARANTEE, claim.queue().name(), "is guaranteed none of it");
      }
      if (listed.stream().allMatch(name -> overshoot(taker, fork, name, 0) <= 0)) {
        continue;
      }
      List<Resource> lacking =
          listed.stream()
              .filter(name -> nodesLacked.test(name) || wasAtMaximum(name, freed))
              .toList();
      for (Resource name :
          withAllCards(
              lacking.isEmpty() ? List.of(claim.deciding(listed, placed)) : lacking, listed)) {
        long over = overshoot(taker, fork, name, 0);
        if (over > 0) {
          return overGuarantee(claim, name, placed.get(name), placed.get(name) - over);
        }
      }
    }
    return null;
  }

  /** A gang that borrows one card model is a borrower as a whole. */
  static List<Resource> withAllCards(List<Resource> some, List<Resource> listed) {
    return Iterables.any(some, Cards::isCards) && Iterables.any(listed, Cards::isModel)
        ? listed.stream().filter(name -> Cards.isCards(name) || some.contains(name)).toList()
        : some;
  }

  private boolean wasAtMaximum(Resource name, Function<String, Resources> freed) {
    return taker.path().stream()
        .map(Guarantee::queue)
        .filter(queue -> queue.spec().max().has(name))
        .anyMatch(
            queue ->
                queue.used().get(name) + freed.apply(queue.name()).get(name)
                    > queue.spec().max().get(name));
  }

  static Reason overGuarantee(Guarantee level, Resource name, long asked, long left) {
    String message =
        ("queue \"" + level.queue().name() + "\" would pass its guarantee of ")
            + (name.format(level.amounts().get(name)) + " " + name + ", so it takes nothing back");
    return Reason.of(ReasonCode.QUEUE_GUARANTEE, level.queue().name(), message)
        .withShortage(new Shortage(name, asked, left));
  }
}
