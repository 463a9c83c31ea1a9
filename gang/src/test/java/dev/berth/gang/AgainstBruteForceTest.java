package dev.berth.gang;

import static dev.berth.gang.SmallCluster.ASKER;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.berth.core.decision.ReasonCode;
import dev.berth.gang.BruteForce.Task;
import dev.berth.gang.BruteForce.Team;
import dev.berth.gang.SmallCluster.Resident;
import dev.berth.gang.SmallCluster.Setup;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.GangStatus.State;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Assume;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.statistics.Statistics;

/** The dispatcher against a search that tries everything, on small random clusters. */
@PropertyDefaults(tries = 200, edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
class AgainstBruteForceTest {
  /** Up to this many possible victims, the planner promises the very cheapest set. */
  private static final int EXACT_UP_TO = 8;

  /** What victims cost, in the documented order of preference. */
  private record Price(List<Long> workByRank, int gangs, int cards) {
    static final Comparator<Price> ORDER =
        Comparator.comparing(
                Price::workByRank, Comparators.lexicographical(Comparator.<Long>naturalOrder()))
            .thenComparingInt(Price::gangs)
            .thenComparingInt(Price::cards);

    /** Gangs of priority 3 down to 0, and then extras likewise. */
    static final int RANKS = 8;

    boolean breaksGangs() {
      return gangs > 0;
    }

    /** The highest of the gangs that stop. */
    int priority() {
      return 3 - Iterables.indexOf(workByRank, work -> work >= 0);
    }
  }

  @Provide
  Arbitrary<Setup> roomy() {
    return SmallCluster.setups(0, 3, 2);
  }

  @Provide
  Arbitrary<Setup> fewVictims() {
    return SmallCluster.setups(3, 5, 3);
  }

  @Provide
  Arbitrary<Setup> manyVictims() {
    return SmallCluster.setups(12, 18, 1);
  }

  @Property(seed = "1", tries = 400)
  void admitsWhateverFits_andSaysNeverExactlyWhenTrue(@ForAll("roomy") Setup setup) {
    SmallCluster cluster = new SmallCluster(setup);
    Team team = setup.asker();
    boolean fits = cluster.oracle.fits(team, cluster.seatsOf(any -> true));
    boolean ever = cluster.oracle.fits(team, List.of());

    cluster.rig.run(SmallCluster.gangOf(ASKER, team).preempts(false));

    assertThat(cluster.rig.status(ASKER).state()).isEqualTo(fits ? State.RUNNING : State.WAITING);
    if (fits) {
      assertThat(
              cluster.oracle.isStart(
                  team, cluster.seatsOfAsker(team), cluster.seatsOf(any -> true)))
          .isTrue();
    } else {
      assertThat(cluster.rig.nodesOf(ASKER)).isEmpty();
      assertThat(cluster.rig.cause(ASKER).code() == ReasonCode.NEVER_FITS).isEqualTo(!ever);
      assertThat(cluster.rig.status(ASKER).reasons()).hasSizeGreaterThan(1);
    }
    Statistics.collect(fits ? "fits" : ever ? "later" : "never");
    Statistics.coverage(
        seen ->
            Stream.of("fits", "later", "never")
                .forEach(kind -> seen.check(kind).count(n -> n > 20)));
  }

  @Property(seed = "2")
  void amongFewVictims_takesTheCheapest(@ForAll("fewVictims") Setup setup) {
    SmallCluster cluster = new SmallCluster(setup);
    List<Resident> candidates =
        cluster.residents.stream().filter(r -> mayGo(r, setup.asker())).toList();
    Assume.that(possibleVictims(candidates) <= EXACT_UP_TO);

    List<Resident> evicted = preemptAndCheck(cluster, setup.asker());

    for (int set = 1; !evicted.isEmpty() && set < 1 << candidates.size(); set++) {
      int bits = set;
      List<Resident> other =
          IntStream.range(0, candidates.size())
              .filter(i -> (bits & (1 << i)) != 0)
              .mapToObj(candidates::get)
              .toList();
      if (isAllowed(cluster, other, setup.asker())
          && Price.ORDER.compare(price(cluster, other), price(cluster, evicted)) < 0) {
        assertThat(cluster.oracle.fits(setup.asker(), cluster.seatsOf(r -> !other.contains(r))))
            .as("evicted %s where %s would do", evicted, other)
            .isFalse();
      }
    }
  }

  @Property(seed = "3")
  void amongManyVictims_takesNoneInVainAndNoneOfNeedlesslyHighPriority(
      @ForAll("manyVictims") Setup setup) {
    SmallCluster cluster = new SmallCluster(setup);
    Team team = setup.asker();
    Assume.that(
        possibleVictims(cluster.residents.stream().filter(r -> mayGo(r, team)).toList())
            > EXACT_UP_TO);

    Price paid = price(cluster, preemptAndCheck(cluster, team));

    if (paid.breaksGangs()) {
      assertThat(
              cluster.oracle.fits(
                  team,
                  cluster.seatsOf(r -> !mayGo(r, team) || r.team().priority() >= paid.priority())))
          .as("lower priorities than %s would do", paid)
          .isFalse();
    }
  }

  /** Checks all that holds for any number of victims, and returns them. */
  private static List<Resident> preemptAndCheck(SmallCluster cluster, Team team) {
    BruteForce oracle = cluster.oracle;
    Rig rig = cluster.rig;
    boolean needsVictims = !oracle.fits(team, cluster.seatsOf(any -> true));
    // Only gangs of a lower priority can go whole, so the choice is among the extras of its equals.
    Set<Resident> ofEquals =
        cluster.residents.stream()
            .filter(r -> mayGo(r, team) && r.team().priority() == team.priority())
            .collect(Collectors.toCollection(LinkedHashSet::new));
    boolean possible =
        Sets.powerSet(ofEquals).stream()
            .anyMatch(
                extras ->
                    isAllowed(cluster, List.copyOf(extras), team)
                        && oracle.fits(
                            team,
                            cluster.seatsOf(
                                r ->
                                    !mayGo(r, team)
                                        || (ofEquals.contains(r) && !extras.contains(r)))));
    DryRun foreseen = rig.dispatcher.dryRun(SmallCluster.gangOf(ASKER, team).build());

    List<Action.Evict> evictions =
        rig.run(SmallCluster.gangOf(ASKER, team)).actions(Action.Evict.class);

    List<String> names = rig.evicted();
    List<Resident> evicted =
        cluster.residents.stream().filter(r -> names.contains(r.pod())).toList();
    assertThat(foreseen.evictions()).isEqualTo(evictions);
    assertThat(foreseen.status().reasons()).isEqualTo(rig.status(ASKER).reasons());
    assertThat(SmallCluster.seatsOf(team, foreseen.status()))
        .containsAll(cluster.seatsOfAsker(team));
    assertThat(!evicted.isEmpty()).as("evicts").isEqualTo(needsVictims && possible);
    assertThat(evicted).allMatch(r -> mayGo(r, team));
    assertThat(isAllowed(cluster, evicted, team)).isTrue();
    for (Resident victim : evicted) {
      boolean whole = left(cluster, victim, evicted).isEmpty();
      Predicate<Resident> spared = r -> whole ? r.gang().equals(victim.gang()) : r.equals(victim);
      assertThat(oracle.fits(team, cluster.seatsOf(spared.or(r -> !evicted.contains(r)))))
          .as("%s of %s could be spared", victim.pod(), names)
          .isFalse();
    }
    assertThat(rig.victimsLeave().evicted()).isEmpty();
    assertThat(SmallCluster.seatsOf(team, foreseen.status())).isEqualTo(cluster.seatsOfAsker(team));
    assertThat(rig.status(ASKER).state()).isEqualTo(possible ? State.RUNNING : State.WAITING);
    assertThat(
            oracle.isStart(
                team, cluster.seatsOfAsker(team), cluster.seatsOf(r -> !evicted.contains(r))))
        .isEqualTo(possible);
    Statistics.collect(!evicted.isEmpty());
    Statistics.coverage(seen -> seen.check(true).count(n -> n > 20));
    return evicted;
  }

  private static boolean mayGo(Resident resident, Team preemptor) {
    return resident.team().evictable()
        && (resident.team().priority() < preemptor.priority()
            || resident.team().minimum() < resident.team().tasks().size());
  }

  /** Each gang, and each member that its gang could do without. */
  private static long possibleVictims(List<Resident> candidates) {
    return candidates.stream().map(Resident::gang).distinct().count()
        + candidates.stream()
            .filter(
                one ->
                    one.team()
                        .isMetBy(
                            candidates.stream()
                                .filter(r -> r.gang().equals(one.gang()) && !r.equals(one))
                                .map(r -> r.seated().task())
                                .toList()))
            .count();
  }

  /** What stays of a victim's gang. */
  private static List<Task> left(SmallCluster cluster, Resident victim, List<Resident> evicted) {
    return cluster.seatsOf(r -> r.gang().equals(victim.gang()) && !evicted.contains(r)).stream()
        .map(BruteForce.Seated::task)
        .toList();
  }

  /** A gang keeps its minimum, or has a lower priority and goes whole. */
  private static boolean isAllowed(SmallCluster cluster, List<Resident> evicted, Team asker) {
    return evicted.stream()
        .allMatch(
            r ->
                (left(cluster, r, evicted).isEmpty() && r.team().priority() < asker.priority())
                    || r.team().isMetBy(left(cluster, r, evicted)));
  }

  private static Price price(SmallCluster cluster, List<Resident> evicted) {
    List<Resident> broken =
        evicted.stream().filter(r -> left(cluster, r, evicted).isEmpty()).toList();
    List<List<Resident>> victims =
        new ArrayList<>(broken.stream().collect(Collectors.groupingBy(Resident::gang)).values());
    int gangs = victims.size();
    evicted.stream().filter(r -> !broken.contains(r)).forEach(extra -> victims.add(List.of(extra)));
    List<Long> work = new ArrayList<>(Collections.nCopies(Price.RANKS, -1L));
    for (List<Resident> pods : victims) {
      int rank =
          3 - pods.get(0).team().priority() + (broken.contains(pods.get(0)) ? 0 : Price.RANKS / 2);
      double size =
          pods.stream()
              .map(r -> r.seated().task())
              .mapToDouble(
                  task ->
                      task.cards() > 0 ? task.cards() * task.share() / 1000.0 : task.cpus() / 16.0)
              .sum();
      work.set(
          rank,
          Math.max(0, work.get(rank))
              + Math.round(size * size * 1800)
              + (broken.contains(pods.get(0)) ? 14_400 : 0));
    }
    return new Price(
        work,
        gangs,
        evicted.stream()
            .mapToInt(r -> r.seated().task().cards() * r.seated().task().share())
            .sum());
  }
}
