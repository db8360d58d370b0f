"""Plans a path on the live distance field while a person crosses it, and draws six moments.

Usage: plan_among_people.py OUT.svg
"""

import heapq
import itertools
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

import voxrig

CAMERAS, RATE = 4, 10
LOW, HIGH = (-3, -2.5, 0), (3, 2.5, 1.2)
START, GOAL = (-2.0, -0.5), (2.0, -1.6)
RADIUS, HEIGHTS = 0.15, (0.45, 0.7, 0.95)  # the robot is a stack of spheres
COMFORT = 0.25  # it would like this much more room
STEP = 0.1  # of the search
GRID = np.stack(np.meshgrid(np.arange(-3, 3, STEP), np.arange(-2.5, 2.5, STEP), indexing="ij"), -1)

Cell = tuple[int, int]


def spheres_at(places: Any) -> Any:
    spheres = np.empty((*places.shape[:-1], len(HEIGHTS), 4))
    spheres[..., :2], spheres[..., 2], spheres[..., 3] = places[..., None, :], HEIGHTS, RADIUS
    return spheres


def cell_of(place: tuple[float, float]) -> Cell:
    return round((place[0] - LOW[0]) / STEP), round((place[1] - LOW[1]) / STEP)


def search(clearance: Any) -> Any:
    """Dijkstra's way over the grid, where a tight place costs more. None if there is no way."""
    tolls = np.where(clearance > 0.05, 1 + 20 * (COMFORT - clearance).clip(0), np.inf)
    came_from: dict[Cell, Cell] = {}
    queue = [(0.0, cell_of(START), cell_of(START))]
    while queue and cell_of(GOAL) not in came_from:
        cost, cell, before = heapq.heappop(queue)
        if cell in came_from:
            continue
        came_from[cell] = before
        for dx, dy in itertools.product((-1, 0, 1), repeat=2):
            x, y = cell[0] + dx, cell[1] + dy
            if 0 <= x < len(tolls) and 0 <= y < len(tolls[0]) and tolls[x, y] < np.inf:
                heapq.heappush(queue, (cost + math.hypot(dx, dy) * tolls[x, y], (x, y), cell))
    if cell_of(GOAL) not in came_from:
        return None
    cells = [cell_of(GOAL)]
    while cells[-1] != cell_of(START):
        cells.append(came_from[cells[-1]])
    return np.array([GRID[cell] for cell in reversed(cells)])


def smooth(path: Any, field: voxrig.Field) -> None:
    """Pulls the path taut, while the field's gradients push it away from obstacles."""
    for _ in range(30):
        distances, gradients = field.query_spheres(spheres_at(path[1:-1]))
        push = ((COMFORT - distances).clip(0)[..., None] * gradients[..., :2]).mean(1)
        path[1:-1] += 0.3 * (path[:-2] + path[2:] - 2 * path[1:-1]) + 0.2 * push


def panel(number: int, time: float, clearance: Any, path: Any) -> str:
    """Dark where the robot cannot stand. Units are centimetres, and y is up."""
    shades = np.where(clearance > 0, 170 + 170 * clearance.clip(0, 0.5), 70).astype(int)
    parts = [
        f'<path d="M{x - 5:.0f} {-y - 5:.0f}h11v11h-11z" fill="#{f"{shade:02x}" * 3}"/>'
        for (x, y), shade in zip(100 * GRID.reshape(-1, 2), shades.flat, strict=True)
    ]
    if path is not None:
        points = " ".join(f"{x:.0f},{-y:.0f}" for x, y in 100 * path)
        parts.append(f'<polyline points="{points}" fill="none" stroke="#d33" stroke-width="6"/>')
    parts.append(f'<text x="-280" y="-215" font-size="30" fill="#fff">{time:.1f} s</text>')
    place = f"{310 + number % 3 * 620} {265 + number // 3 * 520}"
    return f'<g transform="translate({place})">{"".join(parts)}</g>'


def main(picture: Path) -> None:
    room = voxrig.Simulator(shape=(120, 212), cameras=CAMERAS, people=1, still=True)
    world = voxrig.Map(0.05, moving=True)
    panels: list[str] = []
    true_clearances = []
    for frame in range(58):
        time = frame / RATE
        for camera in range(CAMERAS):
            depth = room.depth(time, camera, speckle=0)
            world.add_depth(depth, room.camera, room.pose(time, camera), time=time)
        if frame < 46:  # until the room is known, and the person comes by again
            continue
        field = world.field(LOW, HIGH, max_distance=0.7)
        clearance = field.query_spheres(spheres_at(GRID)).distances.min(-1)
        path = search(clearance)
        if path is not None:
            smooth(path, field)
            centres = spheres_at(path)[..., :3].reshape(-1, 3)
            true_clearances.append(room.distance(centres, time).min() - RADIUS)
        if frame % 2 == 0:
            panels.append(panel(len(panels), time, clearance, path))

    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1860 1040">{"".join(panels)}</svg>'
    picture.write_text(svg)
    if not true_clearances or min(true_clearances) <= 0:
        sys.exit("no path was found, or one touches something")
    print(f"{len(true_clearances)} paths, all at least {min(true_clearances):.2f} m from anything")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
