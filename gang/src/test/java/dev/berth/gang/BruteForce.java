package dev.berth.gang;

import java.util.ArrayList;
import java.util.List;

/** Decides by trying everything whether a gang fits. It shares no logic with the dispatcher. */
final class BruteForce {
  record Machine(int cpus, int cards, int rack) {}

  /** Whom a member must not share a node or a rack with: the members that are marked. */
  enum Apart {
    NO,
    BY_NODE,
    BY_RACK
  }

  /** A member that takes {@code share} thousandths of each of so many cards. */
  record Task(int cpus, int cards, int share, boolean chief, boolean marked, Apart apart) {}

  record Team(
      List<Task> tasks,
      int minimum,
      int chiefs,
      boolean withinRack,
      int priority,
      boolean evictable) {
    boolean isMetBy(List<Task> present) {
      return present.size() >= minimum && present.stream().filter(Task::chief).count() >= chiefs;
    }
  }

  record Seated(Task task, int machine, long cardBits) {}

  private final List<Machine> machines;

  BruteForce(List<Machine> machines) {
    this.machines = machines;
  }

  boolean fits(Team team, List<Seated> others) {
    return extend(team, 0, new ArrayList<>(others), others.size());
  }

  private boolean extend(Team team, int next, List<Seated> all, int others) {
    List<Seated> own = List.copyOf(all.subList(others, all.size()));
    if (team.isMetBy(own.stream().map(Seated::task).toList())) {
      return true;
    }
    if (next == team.tasks().size() || own.size() + team.tasks().size() - next < team.minimum()) {
      return false;
    }
    Task task = team.tasks().get(next);
    for (int m = 0; m < machines.size(); m++) {
      if (team.withinRack() && !own.isEmpty() && rack(own.get(0).machine()) != rack(m)) {
        continue;
      }
      for (long bits = 0; bits < 1L << machines.get(m).cards(); bits++) {
        Seated seated = new Seated(task, m, bits);
        if (allows(seated, all)) {
          all.add(seated);
          boolean found = extend(team, next + 1, all, others);
          all.remove(all.size() - 1);
          if (found) {
            return true;
          }
        }
      }
    }
    return extend(team, next + 1, all, others);
  }

  /** Whether these are a lawful start of the team beside the others. */
  boolean isStart(Team team, List<Seated> own, List<Seated> others) {
    List<Seated> all = new ArrayList<>(others);
    for (Seated seated : own) {
      if (!allows(seated, all)
          || (team.withinRack() && rack(seated.machine()) != rack(own.get(0).machine()))) {
        return false;
      }
      all.add(seated);
    }
    return team.isMetBy(own.stream().map(Seated::task).toList());
  }

  private boolean allows(Seated added, List<Seated> all) {
    if (Long.bitCount(added.cardBits()) != added.task().cards()) {
      return false;
    }
    Machine machine = machines.get(added.machine());
    int cpus = added.task().cpus();
    int[] shares = new int[machine.cards()];
    for (Seated other : all) {
      if (shuns(added, other) || shuns(other, added)) {
        return false;
      }
      if (other.machine() == added.machine()) {
        cpus += other.task().cpus();
        for (int card = 0; card < shares.length; card++) {
          shares[card] += uses(other, card) ? other.task().share() : 0;
        }
      }
    }
    for (int card = 0; card < shares.length; card++) {
      if (uses(added, card) && shares[card] + added.task().share() > 1000) {
        return false;
      }
    }
    return cpus <= machine.cpus();
  }

  private static boolean uses(Seated seated, int card) {
    return (seated.cardBits() & (1L << card)) != 0;
  }

  private boolean shuns(Seated one, Seated other) {
    return other.task().marked()
        && switch (one.task().apart()) {
          case NO -> false;
          case BY_NODE -> one.machine() == other.machine();
          case BY_RACK -> rack(one.machine()) == rack(other.machine());
        };
  }

  private int rack(int machine) {
    return machines.get(machine).rack();
  }
}
