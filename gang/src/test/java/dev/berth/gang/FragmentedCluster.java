package dev.berth.gang;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A few nodes with gangs strewn over them and one that waits, and a brute force over moves. */
final class FragmentedCluster {
  static final int CARDS = 8;
  static final int CPUS = 16;
  static final Instant NOW = Instant.EPOCH.plus(Duration.ofHours(20));

  /** A gang of like pods. The one that waits has no nodes. */
  record Team(
      String name,
      int size,
      int cards,
      int cpus,
      boolean oneRack,
      List<Integer> nodes,
      Terms terms) {
    Gang gang() {
      Pod pod =
          Pod.builder(name)
              .gpus(cards)
              .cpu(String.valueOf(cpus))
              .label("budgeted", String.valueOf(terms.budgeted))
              .build();
      Gang.Builder gang =
          Gang.builder(name).members(size, Member.of(pod).withEvictable(terms.evictable));
      return (oneRack ? gang.within("rack") : gang).build();
    }

    long workLost() {
      long all = (long) size * cards;
      return all * (terms.hours * 3600L + all * 1800) + 4 * 3600;
    }
  }

  record Terms(int hours, boolean evictable, boolean budgeted) {}

  final List<Team> running = new ArrayList<>();
  final Team waiting;
  final int nodes;
  final int budget;

  FragmentedCluster(long seed) {
    Random random = new Random(seed);
    nodes = 3 + random.nextInt(2);
    budget = random.nextInt(3);
    int[][] free = emptyNodes();
    int leftFree = 4 + random.nextInt(5);
    for (int tries = 0; tries < 60 && running.size() < 11; tries++) {
      int size = random.nextInt(5) == 0 ? 2 : 1;
      List<Integer> at = random.ints(size, 0, nodes).boxed().toList();
      Terms terms = new Terms(random.nextInt(6), random.nextInt(10) > 0, random.nextInt(4) == 0);
      boolean oneRack = at.get(0) / 2 == at.get(size - 1) / 2 && random.nextBoolean();
      Team team =
          new Team(
              "g" + tries, size, 1 + random.nextInt(4), 1 + random.nextInt(6), oneRack, at, terms);
      at.forEach(node -> take(free, node, team, 1));
      if (isSound(free) && Stream.of(free).mapToInt(node -> node[0]).sum() >= leftFree) {
        running.add(team);
      } else {
        at.forEach(node -> take(free, node, team, -1));
      }
    }
    int size = random.nextInt(3) == 0 ? 2 : 1;
    int cards = (leftFree - random.nextInt(2)) / size;
    waiting =
        new Team(
            "w",
            size,
            cards,
            1 + random.nextInt(6),
            random.nextBoolean(),
            List.of(),
            new Terms(0, true, false));
  }

  /** Gangs that have run for less than an hour are within their minimum run time. */
  Dispatcher dispatcher() {
    Dispatcher berth = Dispatcher.builder().minRuntime(Duration.ofHours(1)).build();
    for (int i = 0; i < nodes; i++) {
      berth.putNode(
          Node.builder("n" + i)
              .cpu(String.valueOf(CPUS))
              .gpus(CARDS, "A100")
              .label("rack", "r" + i / 2)
              .build());
    }
    berth.putBudget(
        DisruptionBudget.of("few", "default", Selector.of(Map.of("budgeted", "true")), budget));
    for (Team team :
        running.stream().sorted(Comparator.comparingInt(t -> -t.terms.hours)).toList()) {
      Gang gang = team.gang();
      berth.submit(gang);
      for (int i = 0; i < team.size; i++) {
        berth.bind(gang.members().get(i).pod(), "n" + team.nodes.get(i));
      }
      berth.dispatch(NOW.minus(Duration.ofHours(team.terms.hours)));
    }
    berth.submit(waiting.gang());
    berth.dispatch(NOW);
    return berth;
  }

  /** The least work lost of any set of moves after which all fit. */
  OptionalLong leastWorkLost() {
    return Sets.powerSet(new LinkedHashSet<>(running)).stream()
        .filter(this::mayMove)
        .filter(this::fitAfterMoving)
        .mapToLong(set -> set.stream().mapToLong(Team::workLost).sum())
        .min();
  }

  boolean mayMove(Set<Team> set) {
    return set.stream().allMatch(team -> team.terms.evictable && team.terms.hours >= 1)
        && set.stream().filter(team -> team.terms.budgeted).mapToInt(Team::size).sum() <= budget;
  }

  /** Whether all fit with these gangs on these nodes, and the others where they are. */
  boolean fit(Map<Team, List<Integer>> placed) {
    int[][] free = freeWithout(placed.keySet());
    placed.forEach((team, at) -> at.forEach(node -> take(free, node, team, 1)));
    return isSound(free)
        && placed.entrySet().stream().allMatch(entry -> suits(entry.getKey(), entry.getValue()));
  }

  private static boolean suits(Team team, List<Integer> at) {
    return at.size() == team.size && (!team.oneRack || at.get(0) / 2 == at.get(team.size - 1) / 2);
  }

  private boolean fitAfterMoving(Set<Team> set) {
    return pack(Stream.concat(Stream.of(waiting), set.stream()).toList(), freeWithout(set));
  }

  private boolean pack(List<Team> teams, int[][] free) {
    if (teams.isEmpty()) {
      return true;
    }
    Team team = teams.get(0);
    List<Integer> all = IntStream.range(0, nodes).boxed().toList();
    for (List<Integer> at : Lists.cartesianProduct(Collections.nCopies(team.size, all))) {
      at.forEach(node -> take(free, node, team, 1));
      boolean fits = suits(team, at) && isSound(free) && pack(teams.subList(1, teams.size()), free);
      at.forEach(node -> take(free, node, team, -1));
      if (fits) {
        return true;
      }
    }
    return false;
  }

  private int[][] freeWithout(Set<Team> lifted) {
    int[][] free = emptyNodes();
    running.stream()
        .filter(team -> !lifted.contains(team))
        .forEach(team -> team.nodes.forEach(node -> take(free, node, team, 1)));
    return free;
  }

  private int[][] emptyNodes() {
    return Stream.generate(() -> new int[] {CARDS, CPUS}).limit(nodes).toArray(int[][]::new);
  }

  private static void take(int[][] free, int node, Team team, int sign) {
    free[node][0] -= sign * team.cards;
    free[node][1] -= sign * team.cpus;
  }

  private static boolean isSound(int[][] free) {
    return Stream.of(free).allMatch(node -> node[0] >= 0 && node[1] >= 0);
  }
}
