"""What other programs make of the messages. They may come from rosbags or from rclpy."""

import re
import subprocess

import numpy as np

ADD, DELETE, DELETE_ALL = 0, 2, 3


def octomap_leaves(command, message, depth=16):
    """Rows of x, y, z, size, log-odds, red, green and blue, as OctoMap itself finds them."""
    kind = "binary" if message.binary else "full"
    done = subprocess.run(
        [*command, kind, message.id, repr(message.resolution), str(depth)],
        input=message.data.tobytes(),
        stdout=subprocess.PIPE,
        check=True,
    )
    return np.frombuffer(done.stdout).reshape(-1, 8)


def voxels_at(points, voxel):
    return set(map(tuple, np.floor(np.asarray(points) / voxel).astype(int).tolist()))


def occupied_voxels(leaves, voxel):
    found = set()
    occupied = leaves[leaves[:, 4] >= 0]
    for size in np.unique(occupied[:, 3]):
        steps = (np.indices([round(size / voxel)] * 3).reshape(3, -1).T + 0.5) * voxel - size / 2
        centres = occupied[occupied[:, 3] == size, None, :3] + steps
        found |= voxels_at(centres.reshape(-1, 3), voxel)
    return found


def listed_voxels(csv):
    rows = [line for line in csv.read_text().splitlines() if re.match(r"-?\d", line)]
    return {tuple(map(int, row.split(","))) for row in rows}


def tree_of(path):
    """The bytes of a .bt or .ot file after its header."""
    return path.read_bytes().split(b"\ndata\n", 1)[1]


def cloud_columns(cloud):
    assert cloud.height == 1 and cloud.row_step == len(cloud.data) == cloud.width * cloud.point_step
    assert all(field.datatype == 7 and field.count == 1 for field in cloud.fields)
    floats = np.frombuffer(cloud.data.tobytes(), "<f4").reshape(-1, cloud.point_step // 4)
    return {field.name: floats[:, field.offset // 4].copy() for field in cloud.fields}


def cloud_points(cloud):
    columns = cloud_columns(cloud)
    return np.stack([columns[axis] for axis in "xyz"], axis=1)


def xyz(points):
    return np.array([(point.x, point.y, point.z) for point in points]).reshape(-1, 3)


def known_cells(values, origin, resolution):
    """0 or 100 by (x, y) in cells from the world's origin. Row 0 of `values` has the lowest y."""
    left, bottom = (round(corner / resolution) for corner in origin[:2])
    rows, columns = np.nonzero(values != -1)
    places = zip((columns + left).tolist(), (rows + bottom).tolist(), strict=True)
    return dict(zip(places, values[rows, columns].tolist(), strict=True))


def saved_costmap(path):
    """The known cells of a .yaml and its .pgm, by the rule of nav2's map_server."""
    keys = dict(re.findall(r"^(\w+): (.*)$", path.read_text(), re.MULTILINE))
    assert keys["mode"] == "trinary" and keys["negate"] == "0"
    image = (path.parent / keys["image"].strip('"')).read_bytes()
    width, height = map(int, image.split()[1:3])
    shades = np.frombuffer(image[-width * height :], np.uint8).reshape(height, width)
    occupancy = 1 - shades[::-1] / 255
    values = np.select(
        [occupancy > float(keys["occupied_thresh"]), occupancy < float(keys["free_thresh"])],
        [100, 0],
        -1,
    )
    origin = [float(number) for number in keys["origin"].strip("[]").split(",")]
    return known_cells(values, origin, float(keys["resolution"]))


class StaticLayer:
    """Takes grids and updates as nav2's does, and fails where that would warn."""

    def __init__(self):
        self.grid = self.values = None

    def take(self, message):
        data = np.array(message.data, np.int8)
        if hasattr(message, "info"):
            info, corner = message.info, message.info.origin.position
            assert np.all(abs(np.fmod([corner.x, corner.y], info.resolution)) <= 1e-5)
            assert info.origin.orientation.w == 1
            self.grid, self.values = message, data.reshape(info.height, info.width)
        else:
            assert message.header.frame_id == self.grid.header.frame_id
            assert message.x >= 0 and message.y >= 0
            part = self.values[message.y :, message.x :][: message.height, : message.width]
            part[:] = data.reshape(message.height, message.width)

    def cells(self):
        if self.grid is None:
            return {}
        corner = self.grid.info.origin.position
        return known_cells(self.values, (corner.x, corner.y), self.grid.info.resolution)


class Viewer:
    """Keeps markers as RViz does."""

    def __init__(self):
        self.markers = {}

    def take(self, array):
        names = [(marker.ns, marker.id) for marker in array.markers]
        assert len(set(names)) == len(names)
        for name, marker in zip(names, array.markers, strict=True):
            if marker.action == DELETE_ALL:
                self.markers.clear()
            elif marker.action == DELETE:
                self.markers.pop(name, None)
            else:
                assert marker.action == ADD and marker.pose.orientation.w == 1
                assert len(marker.colors) in (0, len(marker.points))
                self.markers[name] = marker

    def cubes(self):
        """Centres and sizes, in micrometres."""
        return {
            (*centre, round(marker.scale.x * 1e6))
            for marker in self.markers.values()
            for centre in np.round(xyz(marker.points) * 1e6).astype(int).tolist()
        }

    def triangles(self):
        corners = [xyz(m.points) + xyz([m.pose.position]) for m in self.markers.values()]
        return sorted(np.concatenate([np.zeros((0, 3)), *corners]).reshape(-1, 9).tolist())


def cubes_of(leaves):
    return set(map(tuple, np.round(leaves[:, :4] * 1e6).astype(int).tolist()))


def stl_triangles(path):
    facets = np.frombuffer(
        path.read_bytes()[84:], [("normal", "<f4", 3), ("at", "<f4", 9), ("", "<u2")]
    )
    return sorted(facets["at"].astype(float).tolist())
