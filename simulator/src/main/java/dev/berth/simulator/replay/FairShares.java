package dev.berth.simulator.replay;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Sets what each team holds against its max-min fair share: the cards in use, split evenly among
 * the teams, with what one does not ask for going to the others.
 */
final class FairShares {
  private static final class Team {
    long asked;
    long held;
    double due;
    double received;
  }

  private final Map<String, Team> teams = new TreeMap<>();
  private final Set<Team> asking = new LinkedHashSet<>();

  void change(String name, long asked, long held) {
    Team team = teams.computeIfAbsent(name, unused -> new Team());
    team.asked += asked;
    team.held += held;
    if (team.asked > 0) {
      asking.add(team);
    } else {
      asking.remove(team);
    }
  }

  void advance(long millis) {
    List<Team> modestFirst = new ArrayList<>(asking);
    modestFirst.sort(Comparator.comparingLong(team -> team.asked));
    double left = (double) modestFirst.stream().mapToLong(team -> team.held).sum();
    int others = modestFirst.size();
    for (Team team : modestFirst) {
      double share = Math.min((double) team.asked, left / others--);
      left -= share;
      team.due += share * (double) millis;
      team.received += Math.min(share, (double) team.held) * (double) millis;
    }
  }

  /** By team, the percentage of its fair share that it held. */
  Map<String, Double> received() {
    Map<String, Double> percent = new TreeMap<>();
    teams.forEach(
        (name, team) -> {
          if (team.due > 0) {
            percent.put(name, 100 * team.received / team.due);
          }
        });
    return Collections.unmodifiableMap(percent);
  }
}
