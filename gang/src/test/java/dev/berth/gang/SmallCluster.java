package dev.berth.gang;

import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.gang.BruteForce.Apart;
import dev.berth.gang.BruteForce.Machine;
import dev.berth.gang.BruteForce.Seated;
import dev.berth.gang.BruteForce.Task;
import dev.berth.gang.BruteForce.Team;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.Member;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.RandomDistribution;

/** One random cluster, both in a dispatcher and in the terms of {@link BruteForce}. */
final class SmallCluster {
  static final String ASKER = "asker";

  record Setup(List<Machine> machines, List<Team> earlier, Team asker) {}

  /** A running pod. */
  record Resident(String pod, String gang, Team team, Seated seated) {}

  final Rig rig;
  final BruteForce oracle;
  final List<Resident> residents = new ArrayList<>();

  /** Starts what fits of the earlier teams, and drops the rest. */
  SmallCluster(Setup setup) {
    oracle = new BruteForce(setup.machines());
    List<Node> nodes = new ArrayList<>();
    for (Machine machine : setup.machines()) {
      String name = String.valueOf(nodes.size());
      nodes.add(
          Node.builder(name)
              .cpu(String.valueOf(machine.cpus()))
              .gpus(machine.cards(), "A100")
              .label(Node.HOSTNAME, name)
              .label("rack", "r" + machine.rack())
              .build());
    }
    rig = new Rig(Dispatcher.builder().levels(List.of("rack")), nodes);
    for (int i = 0; i < setup.earlier().size(); i++) {
      Team team = setup.earlier().get(i);
      String name = "g" + i;
      rig.run(gangOf(name, team).preempts(false));
      GangStatus status = rig.status(name);
      status
          .placements()
          .forEach(p -> residents.add(new Resident(p.pod().name(), name, team, seated(team, p))));
      status.waiting().forEach(rig.dispatcher::gone);
    }
  }

  List<Seated> seatsOf(Predicate<Resident> staying) {
    return residents.stream().filter(staying).map(Resident::seated).toList();
  }

  List<Seated> seatsOfAsker(Team team) {
    return seatsOf(team, rig.status(ASKER));
  }

  static List<Seated> seatsOf(Team team, GangStatus status) {
    return status.placements().stream().map(p -> seated(team, p)).toList();
  }

  private static Seated seated(Team team, Placement placement) {
    String pod = placement.pod().name();
    Task task = team.tasks().get(Integer.parseInt(pod.substring(pod.indexOf('-') + 1)));
    return new Seated(task, Integer.parseInt(placement.node()), placement.gpus().bits());
  }

  static Gang.Builder gangOf(String name, Team team) {
    Gang.Builder gang =
        Gang.builder(name)
            .minMember(team.minimum())
            .roleMinimum("chief", team.chiefs())
            .priority(team.priority());
    for (int i = 0; i < team.tasks().size(); i++) {
      Task task = team.tasks().get(i);
      gang.member(
          Member.of(podOf(name + "-" + i, task))
              .withRole(task.chief() ? "chief" : "")
              .withEvictable(team.evictable()));
    }
    return team.withinRack() ? gang.within("rack") : gang;
  }

  private static Pod podOf(String name, Task task) {
    Pod.Builder pod =
        Pod.builder(name)
            .cpu(String.valueOf(task.cpus()))
            .label("marked", String.valueOf(task.marked()));
    if (task.cards() > 0) {
      pod.gpuClaim(GpuClaim.of(task.cards(), task.share(), 0));
    }
    if (task.apart() != Apart.NO) {
      pod.podAffinity(
          PodAffinity.awayFrom(
              Selector.of("marked", "true"),
              task.apart() == Apart.BY_NODE ? Node.HOSTNAME : "rack"));
    }
    return pod.build();
  }

  /** With so many earlier teams, whose members take at most {@code size} CPUs and cards. */
  static Arbitrary<Setup> setups(int fewestTeams, int mostTeams, int size) {
    Arbitrary<Machine> machines =
        Combinators.combine(
                Arbitraries.of(4, 6, 8), Arbitraries.of(0, 2, 3, 4, 4), Arbitraries.of(0, 1))
            .as(Machine::new);
    return Combinators.combine(
            machines.list().ofMinSize(2).ofMaxSize(4),
            teams(3, size, Arbitraries.of(0, 0, 1, 1, 2, 2, 3))
                .list()
                .ofMinSize(fewestTeams)
                .ofMaxSize(mostTeams),
            teams(4, 3, Arbitraries.just(3)))
        .as(Setup::new);
  }

  private static Arbitrary<Team> teams(int mostMembers, int size, Arbitrary<Integer> priorities) {
    Arbitrary<Apart> apart =
        Arbitraries.integers()
            .between(0, 15)
            .withDistribution(RandomDistribution.uniform())
            .map(n -> n == 15 ? Apart.BY_RACK : n > 12 ? Apart.BY_NODE : Apart.NO);
    Arbitrary<Task> tasks =
        Combinators.combine(
                upTo(size + 1),
                upTo(size),
                Arbitraries.of(1000, 1000, 1000, 300, 500, 700),
                oneIn(3),
                oneIn(3),
                apart)
            .as(Task::new);
    return Combinators.combine(
            tasks.list().ofMinSize(1).ofMaxSize(mostMembers),
            upTo(3),
            upTo(2),
            oneIn(3),
            priorities,
            oneIn(8),
            oneIn(4))
        .as(
            (drawn, extras, chiefs, within, priority, shielded, twins) -> {
              List<Task> members = twins ? Collections.nCopies(drawn.size(), drawn.get(0)) : drawn;
              int minimum = Math.max(1, members.size() - Math.max(0, extras - 1));
              int needed = (int) Math.min(chiefs, members.stream().filter(Task::chief).count());
              return new Team(members, minimum, needed, within, priority, !shielded);
            });
  }

  private static Arbitrary<Integer> upTo(int most) {
    return Arbitraries.of(IntStream.rangeClosed(0, most).boxed().toList());
  }

  private static Arbitrary<Boolean> oneIn(int count) {
    return upTo(count - 1).map(n -> n == count - 1);
  }
}
